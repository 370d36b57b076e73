#include <fmt/format.h>

#include <nlohmann/json.hpp>

#include "conformance/reports/json.hpp"
#include "conformance/reports/text.hpp"
#include "tools/arguments.hpp"
#include "tools/file_names.hpp"
#include "tools/terminal.hpp"

namespace isobit::tool {
namespace {

using conformance::Array;
using conformance::plain_text;

bool is_report(const std::string& path) { return has_extension(path, ".json"); }

int compare_reports(const Arguments& arguments) {
  if (arguments.has("max-ulp")) refuse("--max-ulp is for tensors; reports hold only digests");
  const auto [shared, not_shared, differing] =
      conformance::compare_reports(arguments.operands()[0], arguments.operands()[1]);
  Json cases = Json::array();
  std::string text;
  for (const auto& [name, digests] : differing) {
    Json& entry = cases.emplace_back(Json{{"name", name}});
    text += plain_text(name) + "\n";
    for (const auto& [device, digest] : digests) {
      entry["digests"].push_back({{"device", device}, {"digest", digest}});
      text += plain_text(fmt::format("  {}  {}", digest, device)) + "\n";
    }
  }
  if (arguments.has("json")) {
    print_json({{"equal", differing.empty()},
                {"differing", differing.size()},
                {"shared", shared},
                {"not_shared", not_shared},
                {"cases", cases}});
  } else {
    print(fmt::format("{}{}: {} exact cases differ; {} are shared, and {} are not", text,
                      verdict_text(differing.empty(), differing.empty() ? "EQUAL" : "DIFFERENT"),
                      differing.size(), shared, not_shared));
  }
  return differing.empty() ? 0 : check_failed;
}

// The elements to compare, side by side.
struct Sides {
  Array a;
  Array b;
  // For sparse matrices: each element's row and column, and how many columns there are.
  std::vector<std::pair<int64_t, int64_t>> places;
  int64_t column_count = 0;
};

// A .mtx file has no dtype of its own.
Array values_of(const std::string& path, Tensor tensor, Dtype as) {
  if (is_mtx(path) && as != ISOBIT_NO_DTYPE && as != tensor.dtype()) tensor = cast(tensor, as);
  return {tensor.dtype(), tensor.shape(), tensor.to_bytes()};
}

void require_alike(const std::vector<std::string>& files, Dtype a_dtype, const Shape& a_shape,
                   Dtype b_dtype, const Shape& b_shape) {
  if (a_dtype == b_dtype && a_shape == b_shape) return;
  refuse(fmt::format(
      "{} is {} {} but {} is {} {}; only tensors of one dtype and shape can be compared{}",
      files[0], dtype_name(a_dtype), shape_text(a_shape), files[1], dtype_name(b_dtype),
      shape_text(b_shape),
      a_dtype != b_dtype && std::ranges::any_of(files, is_mtx) ? ", and --as casts a .mtx" : ""));
}

Sides read_tensors(const std::vector<std::string>& files, const Device& cpu, Dtype as) {
  const auto read = [&](const std::string& path) {
    Array array = values_of(path, load(path, cpu, as), as);
    // Matrix Market writes a vector as one column.
    while (std::ranges::any_of(files, is_mtx) && array.shape.size() < 2) array.shape.push_back(1);
    return array;
  };
  Sides sides{read(files[0]), read(files[1])};
  require_alike(files, sides.a.dtype, sides.a.shape, sides.b.dtype, sides.b.shape);
  return sides;
}

std::vector<std::pair<int64_t, int64_t>> places_of(const Csr& matrix) {
  const std::vector<int64_t> offsets = matrix.offsets().to_vector<int64_t>();
  const std::vector<int64_t> columns = matrix.columns().to_vector<int64_t>();
  std::vector<std::pair<int64_t, int64_t>> places;
  for (int64_t row = 0; row < matrix.row_count(); ++row) {
    for (int64_t at = offsets[row]; at < offsets[row + 1]; ++at)
      places.emplace_back(row, columns[at]);
  }
  return places;
}

// Takes the places that either matrix stores. The other has +0 there, as its dense form would.
Sides read_matrices(const std::vector<std::string>& files, const Device& cpu, Dtype as) {
  const Csr a = load_csr(files[0], cpu, ISOBIT_I64);
  const Csr b = load_csr(files[1], cpu, ISOBIT_I64);
  const Array a_values = values_of(files[0], a.values(), as);
  const Array b_values = values_of(files[1], b.values(), as);
  require_alike(files, a_values.dtype, {a.row_count(), a.column_count()}, b_values.dtype,
                {b.row_count(), b.column_count()});
  const auto a_places = places_of(a);
  const auto b_places = places_of(b);
  Sides sides{.column_count = a.column_count()};
  std::ranges::set_union(a_places, b_places, std::back_inserter(sides.places));
  const auto spread = [&](const Array& values, const auto& places) {
    Array all(values.dtype, {std::ssize(sides.places)});
    for (int64_t at = 0, own = 0; own < values.size(); ++at) {
      if (sides.places[at] == places[own]) all.copy_element(at, values, own++);
    }
    return all;
  };
  sides.a = spread(a_values, a_places);
  sides.b = spread(b_values, b_places);
  return sides;
}

// In C order. A sparse matrix may have more places than can be counted.
Json index_of(const Sides& sides, int64_t element) {
  if (sides.places.empty()) return element;
  const auto [row, column] = sides.places[element];
  return row <= (INT64_MAX - column) / sides.column_count ? Json(row * sides.column_count + column)
                                                          : Json();
}

std::string place_text(const Sides& sides, int64_t element) {
  if (sides.places.empty()) return fmt::format("element {}", element);
  const auto [row, column] = sides.places[element];
  return fmt::format("at row {} and column {}, from 0", row, column);
}

int compare_tensors(const Arguments& arguments) {
  const uint64_t allowed = arguments.number("max-ulp", 0).value_or(0);
  const std::vector<std::string>& files = arguments.operands();
  const auto read = std::ranges::all_of(files, holds_csr) ? read_matrices : read_tensors;
  const Sides sides = read(files, open("cpu"), arguments.dtype("as"));
  const Array& a = sides.a;
  const Array& b = sides.b;
  int64_t differing = 0;
  int64_t first = 0;
  uint64_t max_ulp = 0;
  for (int64_t index = 0; index < a.size(); ++index) {
    const uint64_t distance = ulp_distance(a, b, index);
    if (distance > 0 && differing++ == 0) first = index;
    max_ulp = std::max(max_ulp, distance);
  }
  const bool passes = max_ulp <= allowed;
  if (arguments.has("json")) {
    print_json({{"equal", differing == 0},
                {"differing", differing},
                {"max_ulp", max_ulp},
                {"first_index", differing == 0 ? Json() : index_of(sides, first)},
                {"passed", passes}});
  } else if (differing == 0) {
    print(fmt::format("{}: all {} elements have the same bits", verdict_text(true, "EQUAL"),
                      a.size()));
  } else {
    print(fmt::format(
        "{}: {} of {} elements differ, by at most {} ULP; the first is {}, {} against {}",
        verdict_text(passes, passes ? "CLOSE" : "DIFFERENT"), differing, a.size(), max_ulp,
        place_text(sides, first), element_text(a, first), element_text(b, first)));
  }
  return passes ? 0 : check_failed;
}

int compare(const Arguments& arguments) {
  const std::vector<std::string>& files = arguments.operands();
  if (files.size() != 2) refuse(fmt::format("compare takes two files, but got {}", files.size()));
  if (is_report(files[0]) != is_report(files[1]))
    refuse("compare takes two tensor files or two .json reports, not one of each");
  return is_report(files[0]) ? compare_reports(arguments) : compare_tensors(arguments);
}

}  // namespace

Command compare_command() {
  return {"compare",
          "A B ",
          "Compare two tensors, sparse matrices or conformance reports, bit for bit.",
          "isobit compare from-cpu.npy from-gpu.npy",
          {{"max-ulp", "N", "succeed if no two elements are further apart"},
           {"as", "DTYPE", "the type of raw bytes in a .npy file, and of a .mtx file's values"}},
          compare};
}

}  // namespace isobit::tool
