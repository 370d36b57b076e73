#include <fmt/format.h>
#include <strings.h>

#include <nlohmann/json.hpp>

#include "conformance/reports/json.hpp"
#include "conformance/reports/text.hpp"
#include "tools/arguments.hpp"
#include "tools/terminal.hpp"

namespace isobit::tool {
namespace {

using conformance::Array;
using conformance::plain_text;

bool is_report(const std::string& path) {
  return path.size() >= 5 && strcasecmp(path.c_str() + path.size() - 5, ".json") == 0;
}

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

Array read_array(const std::string& path, Dtype raw_dtype) {
  const Tensor tensor = load(path, open("cpu"), raw_dtype);
  return {tensor.dtype(), tensor.shape(), tensor.to_bytes()};
}

int compare_tensors(const Arguments& arguments) {
  const uint64_t allowed = arguments.number("max-ulp", 0).value_or(0);
  const Array a = read_array(arguments.operands()[0], arguments.dtype("as"));
  const Array b = read_array(arguments.operands()[1], arguments.dtype("as"));
  if (a.dtype != b.dtype || a.shape != b.shape) {
    refuse(fmt::format(
        "{} is {} {} but {} is {} {}; only tensors of one dtype and shape can be compared",
        arguments.operands()[0], dtype_name(a.dtype), shape_text(a.shape), arguments.operands()[1],
        dtype_name(b.dtype), shape_text(b.shape)));
  }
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
                {"first_index", differing == 0 ? Json() : Json(first)},
                {"passed", passes}});
  } else if (differing == 0) {
    print(fmt::format("{}: all {} elements have the same bits", verdict_text(true, "EQUAL"),
                      a.size()));
  } else {
    print(fmt::format(
        "{}: {} of {} elements differ, by at most {} ULP; the first is element {}, {} against {}",
        verdict_text(passes, passes ? "CLOSE" : "DIFFERENT"), differing, a.size(), max_ulp, first,
        element_text(a, first), element_text(b, first)));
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
          "Compare two tensor files, or two conformance reports, bit for bit.",
          "isobit compare from-cpu.npy from-gpu.npy",
          {{"max-ulp", "N", "succeed if no two elements are further apart"},
           {"as", "DTYPE", "the type of raw bytes in a .npy file"}},
          compare};
}

}  // namespace isobit::tool
