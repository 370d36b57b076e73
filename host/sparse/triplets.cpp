// A counting sort by row, straight into the result. Only a row that comes out of order, or with a
// column twice, is then sorted; so a file in row or column order takes linear time.
#include "host/sparse/triplets.hpp"

#include <isobit/arithmetic/full_sum.h>

#include <algorithm>
#include <functional>
#include <numeric>

#include "host/errors.hpp"
#include "plugins/common/host_memory.hpp"

namespace isobit::host {
namespace {

class Compressor {
 public:
  explicit Compressor(const isobit_csr_source& source)
      : source_(source),
        width_(element_bytes(source.dtype)),
        offsets_(source.row_count + 1),
        columns_(source.entry_count),
        values_(source.entry_count * width_) {}

  template <class Index>
  void scatter() {
    const auto* rows = static_cast<const Index*>(source_.rows);
    const auto* columns = static_cast<const Index*>(source_.columns);
    const auto* values = static_cast<const std::byte*>(source_.values);
    for (int64_t at = 0; at < source_.entry_count; ++at) {
      if (rows[at] < 0 || rows[at] >= source_.row_count || columns[at] < 0 ||
          columns[at] >= source_.column_count) {
        invalid("triplet {} is at row {} and column {}, outside a {}x{} matrix; both count from 0",
                at, rows[at], columns[at], source_.row_count, source_.column_count);
      }
      ++offsets_[int64_t{rows[at]} + 1];
    }
    // Each row's end begins at its start, and moves on as the row fills.
    std::exclusive_scan(offsets_.begin(), offsets_.end(), offsets_.begin(), int64_t{0});
    for (int64_t at = 0; at < source_.entry_count; ++at) {
      const int64_t place = offsets_[int64_t{rows[at]} + 1]++;
      columns_[place] = columns[at];
      std::memcpy(&values_[place * width_], values + at * width_, width_);
    }
  }

  HostCsr finish() && {
    int64_t begin = 0;
    for (int64_t row = 0; row < source_.row_count; ++row) {
      const int64_t end = offsets_[row + 1];
      const std::span columns = std::span(columns_).subspan(begin, end - begin);
      if (std::ranges::adjacent_find(columns, std::greater_equal()) == columns.end()) {
        keep_row(begin, end);
      } else {
        merge_row(begin, end);
      }
      offsets_[row + 1] = kept_;
      begin = end;
    }
    columns_.resize(kept_);
    columns_.shrink_to_fit();
    values_.resize(kept_ * width_);
    return {std::make_shared<const Pattern>(std::move(offsets_), std::move(columns_)),
            source_.column_count, source_.dtype, std::move(values_)};
  }

 private:
  struct Entry {
    int64_t column;
    std::array<std::byte, 16> value;
  };

  void keep_row(int64_t begin, int64_t end) {
    if (kept_ != begin && begin != end) {
      std::memmove(&columns_[kept_], &columns_[begin], (end - begin) * sizeof(int64_t));
      std::memmove(&values_[kept_ * width_], &values_[begin * width_], (end - begin) * width_);
    }
    kept_ += end - begin;
  }

  void merge_row(int64_t begin, int64_t end) {
    const auto count = static_cast<size_t>(end - begin);
    if (count > row_.capacity()) plugin::require_host_memory(count * sizeof(Entry));
    row_.resize(count);
    for (int64_t at = begin; at < end; ++at) {
      row_[at - begin].column = columns_[at];
      std::memcpy(row_[at - begin].value.data(), &values_[at * width_], width_);
    }
    std::ranges::sort(row_, {}, &Entry::column);
    for (size_t first = 0, last = 0; first < count; first = last, ++kept_) {
      while (last < count && row_[last].column == row_[first].column) ++last;
      columns_[kept_] = row_[first].column;
      write_sum(std::span(row_).subspan(first, last - first), &values_[kept_ * width_]);
    }
  }

  void write_sum(std::span<const Entry> terms, std::byte* target) const {
    if (terms.size() == 1) {
      std::memcpy(target, terms.front().value.data(), width_);
      return;
    }
    const Dtype part = describe(source_.dtype).part;
    const int64_t part_width = element_bytes(part);
    for (int64_t at = 0; at < width_; at += part_width) {
      isobit_full_sum sum;
      isobit_full_clear(&sum);
      for (const Entry& term : terms) {
        uint64_t bits = 0;
        std::memcpy(&bits, &term.value[at], part_width);
        isobit_full_add(&sum, part == ISOBIT_F64 ? bits : isobit_convert(part, ISOBIT_F64, bits));
      }
      const uint64_t total = isobit_full_round(part, &sum, 1);
      std::memcpy(target + at, &total, part_width);
    }
  }

  const isobit_csr_source& source_;
  int64_t width_;
  std::vector<int64_t> offsets_;
  std::vector<int64_t> columns_;
  std::vector<std::byte> values_;
  int64_t kept_ = 0;
  std::vector<Entry> row_;
};

}  // namespace

HostCsr compress(const isobit_csr_source& source) {
  if (const Dtype part = describe(source.dtype).part; part != ISOBIT_F32 && part != ISOBIT_F64) {
    invalid("the triplets are {}, but must be f32, f64, c64 or c128", dtype_name(source.dtype));
  }
  if (source.entry_count > 0 && source.rows == nullptr) invalid("source.rows is NULL");
  plugin::require_host_memory((source.row_count + 1) * sizeof(int64_t) +
                              source.entry_count * (sizeof(int64_t) + element_bytes(source.dtype)));
  Compressor compressor(source);
  source.index_dtype == ISOBIT_I32 ? compressor.scatter<int32_t>() : compressor.scatter<int64_t>();
  return std::move(compressor).finish();
}

}  // namespace isobit::host
