#include <algorithm>
#include <tuple>

#include "host/files/mtx.hpp"
#include "host/files/mtx_header.hpp"
#include "host/files/real_text.hpp"
#include "host/float_environment.hpp"
#include "plugins/common/host_memory.hpp"

namespace isobit::host {
namespace {

// An empty row takes no room in the file. Whatever uses the matrix keeps several numbers for each
// row, and should not be the one to find that they do not fit.
constexpr uint64_t bytes_per_row = 64;

class Reader {
 public:
  explicit Reader(const InputFile& file) : lines_(file), header_(read_mtx_header(lines_)) {}

  HostCsr sparse() {
    if (header_.is_coordinate) {
      require_memory(triplet_bytes(), "");
      return read_coordinates();
    }
    require_memory(header_.row_count * bytes_per_row + element_count(shape()) * entry_bytes(), "");
    return with_every_entry(read_array());
  }

  DenseMatrix dense() {
    const Layout layout = in_context(fmt::format("line {}", lines_.number()),
                                     [&] { return contiguous_layout(header_.dtype(), shape()); });
    // The device may be in the same memory.
    require_memory(2 * packed_bytes(layout) + (header_.is_coordinate ? triplet_bytes() : 0),
                   "dense ");
    DenseMatrix matrix{layout, header_.is_coordinate ? spread(read_coordinates()) : read_array()};
    if (header_.row_count > 1 && header_.column_count > 1) {
      matrix.layout.strides[0] = 1;
      matrix.layout.strides[1] = header_.row_count;
    }
    return matrix;
  }

 private:
  [[nodiscard]] Shape shape() const { return {header_.row_count, header_.column_count}; }
  [[nodiscard]] size_t width() const { return header_.parts() * sizeof(double); }
  [[nodiscard]] bool is_general() const { return header_.symmetry == Symmetry::general; }
  [[nodiscard]] uint64_t most_triplets() const {
    return header_.line_count * (is_general() ? 1 : 2);
  }
  // A triplet, and the entry that it becomes.
  [[nodiscard]] uint64_t entry_bytes() const { return 3 * sizeof(int64_t) + 2 * width(); }
  [[nodiscard]] uint64_t triplet_bytes() const {
    return header_.row_count * bytes_per_row + most_triplets() * entry_bytes();
  }

  void require_memory(uint64_t bytes, std::string_view kind) const {
    in_context(fmt::format("line {}: a {}{} matrix of {} entries", lines_.number(), kind,
                           shape_text(shape()), header_.line_count),
               [&] { plugin::require_host_memory(bytes); });
  }

  template <class Read>
  void for_each_line(Read read) {
    static constexpr std::string_view meanings[] = {
        "for one value", "for the real and the imaginary part", "for the row and the column",
        "for the row, the column and the value",
        "for the row, the column, and the real and the imaginary part"};
    const size_t count = header_.fields_per_line();
    const std::string_view meaning = meanings[header_.is_coordinate ? count : count - 1];
    for (int64_t done = 0; done < header_.line_count; ++done) {
      if (!lines_.next_data()) {
        lines_.refuse("the file is truncated: it ends after {} of the {} entries that it promises",
                      done, header_.line_count);
      }
      lines_.expect_fields(count, meaning);
      read();
    }
    if (lines_.next_data()) {
      lines_.refuse("the file is too long: its header promises only {} entries",
                    header_.line_count);
    }
  }

  [[nodiscard]] int64_t read_index(size_t field, int64_t count, std::string_view role) const {
    const int64_t index = lines_.whole_number(field, role);
    if (index < 1 || index > count) {
      lines_.refuse_field(
          field, role,
          fmt::format("from 1 to {}{}", count, index == 0 ? "; Matrix Market counts from 1" : ""));
    }
    return index - 1;
  }

  [[nodiscard]] double read_part(size_t field) const {
    const std::optional<double> value = parse_real(lines_[field]);
    if (!value) lines_.refuse_field(field, "value", "a number");
    if (header_.field != Field::integer) return *value;
    if (!std::isfinite(*value) || std::trunc(*value) != *value) {
      lines_.refuse_field(field, "value", "a whole number, since the banner says 'integer'");
    }
    return *value + 0.0;  // Integers have one zero.
  }

  void read_value(size_t field, bool on_diagonal, std::vector<double>& parts) const {
    for (size_t part = 0; part < header_.parts(); ++part) {
      parts.push_back(header_.field == Field::pattern ? 1 : read_part(field + part));
      if (on_diagonal && changes_sign(part) && parts.back() != 0) {
        lines_.refuse_field(field + part, part == 0 ? "value" : "imaginary part",
                            header_.symmetry == Symmetry::skew
                                ? "0 on the diagonal of a skew-symmetric matrix"
                                : "0 on the diagonal of a Hermitian matrix");
      }
    }
  }

  // Whether this part of a value does, across the diagonal.
  [[nodiscard]] bool changes_sign(size_t part) const {
    return header_.symmetry == Symmetry::skew ||
           (header_.symmetry == Symmetry::hermitian && part == 1);
  }

  [[nodiscard]] double mirrored(double value, size_t part) const {
    if (!changes_sign(part)) return value;
    return header_.field == Field::integer ? 0.0 - value : -value;
  }

  std::vector<double> read_array() {
    std::vector<double> listed;
    listed.reserve(header_.line_count * header_.parts());
    if (is_general()) {
      for_each_line([&] { read_value(0, false, listed); });
      return listed;
    }
    // Each column is listed from the diagonal down, or if skew from just below it.
    const int64_t size = header_.row_count;
    const int64_t skipped = header_.symmetry == Symmetry::skew ? 1 : 0;
    int64_t row = skipped;
    int64_t column = 0;
    for_each_line([&] {
      read_value(0, row == column, listed);
      if (++row == size) row = ++column + skipped;
    });
    const size_t parts = header_.parts();
    std::vector<double> whole(size * size * parts);
    auto value = listed.begin();
    for (column = 0; column < size; ++column) {
      for (row = column + skipped; row < size; ++row) {
        for (size_t part = 0; part < parts; ++part, ++value) {
          whole[(row * size + column) * parts + part] = mirrored(*value, part);
          whole[(column * size + row) * parts + part] = *value;
        }
      }
    }
    return whole;
  }

  HostCsr read_coordinates() {
    std::vector<int64_t> rows;
    std::vector<int64_t> columns;
    std::vector<double> parts;
    rows.reserve(most_triplets());
    columns.reserve(most_triplets());
    parts.reserve(most_triplets() * header_.parts());
    bool has_lower = false;
    bool has_upper = false;
    std::vector<int64_t> last_lines;
    for_each_line([&] {
      const int64_t row = rows.emplace_back(read_index(0, header_.row_count, "row"));
      const int64_t column = columns.emplace_back(read_index(1, header_.column_count, "column"));
      read_value(2, row == column, parts);
      if (is_general()) return;
      has_lower |= row > column;
      has_upper |= row < column;
      if (has_lower && has_upper) last_lines.push_back(lines_.number());
    });
    if (!last_lines.empty()) check_one_side_each(rows, columns, last_lines);
    for (int64_t at = 0; !is_general() && at < header_.line_count; ++at) {
      if (rows[at] == columns[at]) continue;
      rows.push_back(columns[at]);
      columns.push_back(rows[at]);
      for (size_t part = 0; part < header_.parts(); ++part) {
        parts.push_back(mirrored(parts[at * header_.parts() + part], part));
      }
    }
    return compress({.index_dtype = ISOBIT_I64,
                     .dtype = header_.dtype(),
                     .row_count = header_.row_count,
                     .column_count = header_.column_count,
                     .entry_count = std::ssize(rows),
                     .rows = rows.data(),
                     .columns = columns.data(),
                     .values = parts.data()});
  }

  // An entry beside its mirror image may mean their sum, or one value written twice. `last_lines`
  // are the entries' lines from where both triangles were in use, so the later of a pair has one.
  static void check_one_side_each(std::span<const int64_t> rows, std::span<const int64_t> columns,
                                  std::span<const int64_t> last_lines) {
    std::vector<std::tuple<int64_t, int64_t, size_t>> places;
    places.reserve(rows.size());
    for (size_t at = 0; at < rows.size(); ++at) {
      places.emplace_back(std::max(rows[at], columns[at]), std::min(rows[at], columns[at]), at);
    }
    std::ranges::sort(places);
    size_t first_wrong = rows.size();
    for (size_t index = 1; index < places.size(); ++index) {
      const size_t before = std::get<2>(places[index - 1]);
      const size_t at = std::get<2>(places[index]);
      if (rows[at] != columns[at] && rows[at] == columns[before] && columns[at] == rows[before]) {
        first_wrong = std::min(first_wrong, at);
      }
    }
    if (first_wrong == rows.size()) return;
    invalid(
        "line {0}: row {1}, column {2} is listed as well as row {2}, column {1}, which already "
        "stands for it; list one triangle, or call the matrix 'general' in the banner",
        last_lines[first_wrong - (rows.size() - last_lines.size())], rows[first_wrong] + 1,
        columns[first_wrong] + 1);
  }

  [[nodiscard]] std::vector<double> spread(const HostCsr& matrix) const {
    std::vector<double> parts(element_count(shape()) * header_.parts());
    const std::byte* value = matrix.values.data();
    for (int64_t row = 0; row < header_.row_count; ++row) {
      for (const int64_t column : matrix.pattern->columns_of(row)) {
        std::memcpy(&parts[(column * header_.row_count + row) * header_.parts()], value, width());
        value += width();
      }
    }
    return parts;
  }

  [[nodiscard]] HostCsr with_every_entry(const std::vector<double>& parts) const {
    std::vector<int64_t> offsets(header_.row_count + 1);
    std::vector<int64_t> columns(parts.size() / header_.parts());
    std::vector<std::byte> values(columns.size() * width());
    for (int64_t row = 0, at = 0; row < header_.row_count; offsets[++row] = at) {
      for (int64_t column = 0; column < header_.column_count; ++column, ++at) {
        columns[at] = column;
        std::memcpy(&values[at * width()],
                    &parts[(column * header_.row_count + row) * header_.parts()], width());
      }
    }
    return {std::make_shared<const Pattern>(std::move(offsets), std::move(columns)),
            header_.column_count, header_.dtype(), std::move(values)};
  }

  DefaultFloatEnvironment environment_;
  MtxLines lines_;
  MtxHeader header_;
};

}  // namespace

HostCsr read_sparse_mtx(const InputFile& file) { return Reader(file).sparse(); }

DenseMatrix read_dense_mtx(const InputFile& file) { return Reader(file).dense(); }

bool is_coordinate_mtx(const InputFile& file) {
  MtxLines lines(file);
  return read_mtx_header(lines).is_coordinate;
}

}  // namespace isobit::host
