#include <isobit/arithmetic/cast.h>

#include "host/errors.hpp"
#include "host/files/mtx.hpp"
#include "host/files/real_text.hpp"
#include "host/float_environment.hpp"

namespace isobit::host {
namespace {

constexpr size_t written_bytes = size_t{64} << 10;
constexpr size_t longest_integer = 20;
constexpr size_t longest_entry = 2 * (longest_integer + 1) + 2 * (longest_real_text + 1);

}  // namespace

void check_mtx_dtype(Dtype dtype) {
  if (describe(dtype).bits < 8) invalid(".mtx cannot hold {}; use .safetensors", dtype_name(dtype));
}

MtxWriter::MtxWriter(Sink sink, Dtype dtype, int64_t row_count, int64_t column_count)
    : sink_(std::move(sink)), dtype_(dtype), part_(describe(dtype).part) {
  write_header("array", fmt::format("{} {}", row_count, column_count));
}

MtxWriter::MtxWriter(Sink sink, Dtype dtype, const Pattern& pattern, int64_t column_count)
    : sink_(std::move(sink)), dtype_(dtype), part_(describe(dtype).part), pattern_(&pattern) {
  write_header("coordinate",
               fmt::format("{} {} {}", pattern.rows(), column_count, pattern.entries()));
}

void MtxWriter::write_header(std::string_view form, const std::string& sizes) const {
  check_mtx_dtype(dtype_);
  const char* field = is_complex(dtype_) ? "complex" : isobit_is_float(dtype_) ? "real" : "integer";
  sink_(fmt::format("%%MatrixMarket matrix {} {} general\n{}\n", form, field, sizes));
}

void MtxWriter::write(std::span<const std::byte> values) {
  const auto width = static_cast<size_t>(element_bytes(dtype_));
  const auto part_width = static_cast<size_t>(element_bytes(part_));
  const DefaultFloatEnvironment environment;
  std::vector<char> piece(written_bytes + longest_entry);
  for (size_t at = 0; at < values.size();) {
    char* text = piece.data();
    for (; at < values.size() && text < piece.data() + written_bytes; ++entry_) {
      if (pattern_ != nullptr) text = write_place(text);
      for (const size_t end = at + width; at < end; at += part_width) {
        uint64_t bits = 0;
        std::memcpy(&bits, &values[at], part_width);
        text = write_part(text, bits);
        *text++ = ' ';
      }
      text[-1] = '\n';
    }
    sink_({piece.data(), text});
  }
}

char* MtxWriter::write_place(char* text) {
  while (pattern_->offsets()[row_ + 1] <= entry_) ++row_;
  for (const int64_t index : {row_, pattern_->columns()[entry_]}) {
    text = std::to_chars(text, text + longest_integer, index + 1).ptr;
    *text++ = ' ';
  }
  return text;
}

char* MtxWriter::write_part(char* text, uint64_t bits) const {
  if (part_ == ISOBIT_F64) return write_real(text, bits);
  const uint64_t wide = isobit_cast(part_, ISOBIT_F64, false, bits);
  if (isobit_is_float(part_)) return write_real(text, wide);
  const auto whole = part_ == ISOBIT_U64 ? bits : isobit_cast(part_, ISOBIT_I64, false, bits);
  char* const limit = text + longest_integer;
  char* const end = part_ == ISOBIT_U64
                        ? std::to_chars(text, limit, whole).ptr
                        : std::to_chars(text, limit, static_cast<int64_t>(whole)).ptr;
  if (element_bytes(part_) == 8 && isobit_cast(ISOBIT_F64, part_, false, wide) != bits) {
    invalid(".mtx is read as f64, which would round {}; use .npy", std::string_view(text, end));
  }
  return end;
}

}  // namespace isobit::host
