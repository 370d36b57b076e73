// Where a sparse matrix has entries, in the host's memory.
#pragma once

#include <isobit/plugin/request.h>

#include <atomic>
#include <isobit/cpp/layout.hpp>
#include <memory>
#include <span>
#include <vector>

namespace isobit::host {

// Which of a matrix's entries go into another.
struct Portion {
  bool below = false;
  bool diagonal = false;
  bool above = false;
  bool fills_diagonal = false;  // Each row gets a diagonal entry, whether it had one or not.
};

// It is always valid.
class Pattern {
 public:
  // Throws unless the offsets go from 0 to the number of columns without falling, and each row's
  // columns rise from 0 on.
  Pattern(std::vector<int64_t> offsets, std::vector<int64_t> columns);

  [[nodiscard]] int64_t rows() const { return std::ssize(offsets_) - 1; }
  [[nodiscard]] int64_t entries() const { return std::ssize(columns_); }
  [[nodiscard]] std::span<const int64_t> offsets() const { return offsets_; }
  [[nodiscard]] std::span<const int64_t> columns() const { return columns_; }
  [[nodiscard]] std::span<const int64_t> columns_of(int64_t row) const {
    return columns().subspan(offsets_[row], offsets_[row + 1] - offsets_[row]);
  }
  [[nodiscard]] isobit_pattern view() const {
    return {sizeof(isobit_pattern), 0, rows(), offsets_.data(), columns_.data()};
  }

  // Throws unless every column is below `count`. `limit` completes "but ...".
  void check_columns(int64_t count, const std::string& limit) const;
  // Compares the entries only the first time that two equal patterns meet.
  [[nodiscard]] bool equals(const Pattern& other) const;
  [[nodiscard]] int64_t count(Portion portion) const;

 private:
  std::vector<int64_t> offsets_;
  std::vector<int64_t> columns_;
  int64_t highest_column_ = -1;
  mutable std::atomic<uint64_t> identity_;
};

// The pattern itself, if the portion changes nothing.
std::shared_ptr<const Pattern> select(const std::shared_ptr<const Pattern>& pattern,
                                      Portion portion);

// Throws unless these can be a matrix's offsets and columns, and unless NULL, its values.
void check_csr_layouts(const Layout& offsets, const Layout& columns, const Layout* values);

}  // namespace isobit::host
