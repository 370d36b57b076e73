// The lines of a Matrix Market file, and its header.
#pragma once

#include <array>
#include <charconv>
#include <isobit/cpp/layout.hpp>

#include "host/errors.hpp"
#include "host/files/text_io.hpp"

namespace isobit::host {

// The lines that are not blank, split into fields.
class MtxLines {
 public:
  explicit MtxLines(const InputFile& file) : reader_(file) {}

  // Both return false at the end of the file. The second passes over comments.
  bool next_line();
  bool next_data() {
    while (next_line()) {
      if (fields_[0].front() != '%') return true;
    }
    return false;
  }

  [[nodiscard]] int64_t number() const { return number_; }
  [[nodiscard]] uint64_t most_bytes() const { return reader_.most_bytes(); }
  [[nodiscard]] size_t size() const { return size_; }
  [[nodiscard]] std::string_view operator[](size_t index) const { return fields_[index]; }

  void expect_fields(size_t count, std::string_view meaning) const {
    if (size_ != count) refuse_fields(count, meaning);
  }
  // One past the range of i64 gives the nearest within it.
  [[nodiscard]] int64_t whole_number(size_t index, std::string_view role) const {
    std::string_view text = fields_[index];
    if (text.starts_with('+') && !text.starts_with("+-")) text.remove_prefix(1);
    int64_t value = text.starts_with('-') ? INT64_MIN : INT64_MAX;
    const auto [end, failure] = std::from_chars(text.data(), text.data() + text.size(), value);
    if (failure == std::errc::invalid_argument || end != text.data() + text.size()) {
      refuse_field(index, role, "a whole number");
    }
    return value;
  }

  template <class... Values>
  [[noreturn]] void refuse(fmt::format_string<Values...> text, Values&&... values) const {
    invalid("line {}: {}", number_, fmt::format(text, std::forward<Values>(values)...));
  }
  [[noreturn]] void refuse_field(size_t index, std::string_view role,
                                 std::string_view wanted) const;

 private:
  [[noreturn]] void refuse_fields(size_t count, std::string_view meaning) const;
  [[nodiscard]] std::string_view hint() const;

  LineReader reader_;
  std::string_view line_;
  int64_t number_ = 1;
  std::array<std::string_view, 5> fields_;  // The first few.
  size_t size_ = 0;
};

enum class Field : uint8_t { real, integer, complex, pattern };
enum class Symmetry : uint8_t { general, symmetric, skew, hermitian };

struct MtxHeader {
  bool is_coordinate = false;
  Field field = Field::real;
  Symmetry symmetry = Symmetry::general;
  int64_t row_count = 0;
  int64_t column_count = 0;
  int64_t line_count = 0;  // Of the entries that the file lists.

  [[nodiscard]] Dtype dtype() const { return field == Field::complex ? ISOBIT_C128 : ISOBIT_F64; }
  [[nodiscard]] size_t parts() const { return field == Field::complex ? 2 : 1; }
  [[nodiscard]] size_t fields_per_line() const {
    return (is_coordinate ? 2 : 0) + (field == Field::pattern ? 0 : parts());
  }
};

// Leaves `lines` at the line of sizes. Throws if the file cannot hold so many entries.
MtxHeader read_mtx_header(MtxLines& lines);

}  // namespace isobit::host
