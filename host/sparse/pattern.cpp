#include "host/sparse/pattern.hpp"

#include <algorithm>

#include "host/errors.hpp"

namespace isobit::host {
namespace {

uint64_t new_identity() {
  static std::atomic<uint64_t> last = 0;
  return ++last;
}

// Passes the row's selected columns to take(run), in order.
template <class Take>
void select_in_row(const Pattern& pattern, int64_t row, Portion portion, Take take) {
  const std::span<const int64_t> columns = pattern.columns_of(row);
  const auto [diagonal, above] = std::equal_range(columns.begin(), columns.end(), row);
  if (portion.below) take(std::span(columns.begin(), diagonal));
  if (portion.fills_diagonal || (portion.diagonal && diagonal != above)) {
    take(std::span<const int64_t>(&row, 1));
  }
  if (portion.above) take(std::span(above, columns.end()));
}

}  // namespace

Pattern::Pattern(std::vector<int64_t> offsets, std::vector<int64_t> columns)
    : offsets_(std::move(offsets)), columns_(std::move(columns)), identity_(new_identity()) {
  if (offsets_.front() != 0) invalid("offsets starts at {}, but must start at 0", offsets_.front());
  if (const auto fall = std::ranges::is_sorted_until(offsets_); fall != offsets_.end()) {
    invalid("offsets falls from {} to {} at index {}; a row cannot end before it starts", fall[-1],
            *fall, fall - offsets_.begin());
  }
  if (offsets_.back() != entries()) {
    invalid("offsets ends at {}, but there are {} entries", offsets_.back(), entries());
  }
  for (int64_t row = 0; row < rows(); ++row) {
    int64_t before = -1;
    for (int64_t at = offsets_[row]; at < offsets_[row + 1]; ++at) {
      const int64_t column = columns_[at];
      if (column < 0) invalid("row {} has the negative column {}, at index {}", row, column, at);
      if (column <= before) {
        invalid(
            "row {} has column {} after column {}, at index {}; a row's columns must be sorted "
            "and unique, as they are in a matrix made from triplets",
            row, column, before, at);
      }
      before = column;
    }
    highest_column_ = std::max(highest_column_, before);
  }
}

void Pattern::check_columns(int64_t count, const std::string& limit) const {
  if (highest_column_ < count) return;
  const auto wrong =
      std::ranges::find_if(columns_, [=](int64_t column) { return column >= count; });
  const int64_t at = wrong - columns_.begin();
  invalid("row {} has column {}, at index {}, but {}",
          std::ranges::upper_bound(offsets_, at) - offsets_.begin() - 1, *wrong, at, limit);
}

bool Pattern::equals(const Pattern& other) const {
  if (identity_ == other.identity_) return true;
  if (offsets_ != other.offsets_ || columns_ != other.columns_) return false;
  identity_ = other.identity_ = std::min(identity_.load(), other.identity_.load());
  return true;
}

int64_t Pattern::count(Portion portion) const {
  int64_t total = 0;
  for (int64_t row = 0; row < rows(); ++row) {
    select_in_row(*this, row, portion,
                  [&](std::span<const int64_t> run) { total += std::ssize(run); });
  }
  return total;
}

std::shared_ptr<const Pattern> select(const std::shared_ptr<const Pattern>& pattern,
                                      Portion portion) {
  std::vector<int64_t> offsets{0};
  std::vector<int64_t> columns;
  offsets.reserve(pattern->offsets().size());
  columns.reserve(static_cast<size_t>(pattern->count(portion)));
  for (int64_t row = 0; row < pattern->rows(); ++row) {
    select_in_row(*pattern, row, portion, [&](std::span<const int64_t> run) {
      columns.insert(columns.end(), run.begin(), run.end());
    });
    offsets.push_back(std::ssize(columns));
  }
  auto selected = std::make_shared<const Pattern>(std::move(offsets), std::move(columns));
  return selected->equals(*pattern) ? pattern : selected;
}

void check_csr_layouts(const Layout& offsets, const Layout& columns, const Layout* values) {
  if (offsets.dtype != ISOBIT_I32 && offsets.dtype != ISOBIT_I64) {
    invalid("offsets is {}, but must be i32 or i64", dtype_name(offsets.dtype));
  }
  if (columns.dtype != offsets.dtype) {
    invalid("offsets is {} but columns is {}; cast one of them", dtype_name(offsets.dtype),
            dtype_name(columns.dtype));
  }
  if (offsets.rank != 1 || offsets.shape[0] == 0) {
    invalid("offsets is {}, but needs one axis, with one element more than the rows",
            shape_text(shape_of(offsets)));
  }
  if (columns.rank != 1)
    invalid("columns is {}, but needs one axis", shape_text(shape_of(columns)));
  if (values != nullptr && !std::ranges::equal(shape_of(*values), shape_of(columns))) {
    invalid("columns is {} but values is {}; each entry has one of both",
            shape_text(shape_of(columns)), shape_text(shape_of(*values)));
  }
}

}  // namespace isobit::host
