#include "plugins/cpu/fold_operands.hpp"

#include "plugins/common/elements.h"
#include "plugins/cpu/patches.hpp"

namespace isobit::cpu {

FoldReader::FoldReader(const Kernels& kernels, const plugin::Fold& problem)
    : product_(problem.product),
      bytes_(element_bytes(product_.dtype)),
      // A short integer is one term in f64, and two as a word of its own.
      word_dtype_(problem.folding.rule == FOLD_SUM && bytes_ < 8 ? ISOBIT_F64
                                                                 : word_dtype_of(product_.dtype)) {
  if (word_dtype_ == product_.dtype) return;
  widen_.emplace(kernels, plugin::Pass{MAP_CAST, 0, {{{}, product_.dtype}}, {{}, word_dtype_}},
                 false);
}

const uint64_t* FoldReader::widened(const std::byte* elements, int64_t count,
                                    WordStaging& staging) const {
  if (!widen_) return reinterpret_cast<const uint64_t*>(elements);
  widen_->run({elements}, reinterpret_cast<std::byte*>(staging.words.data()), count, false);
  return staging.words.data();
}

const uint64_t* FoldReader::run(const std::byte* base, const Walk& walk, Range range,
                                WordStaging& staging) const {
  if (is_run(walk, range.first, range.count)) {
    return widened(base + walk_offset(&walk, range.first) * bytes_, range.count, staging);
  }
  auto* const elements = reinterpret_cast<std::byte*>(staging.elements.data());
  gather(walk, base, bytes_, range.first, range.count, elements);
  return widened(elements, range.count, staging);
}

const uint64_t* FoldReader::row(const std::byte* a, int64_t index, Range terms,
                                WordStaging& staging) const {
  return run(a + walk_offset(&product_.a.rows, index) * bytes_, product_.a.columns, terms, staging);
}

const uint64_t* FoldReader::column(const std::byte* b, int64_t index, Range terms,
                                   WordStaging& staging) const {
  if (product_.window) return block(b, terms, {index, 1}, staging).data;
  return run(b + walk_offset(&product_.b.columns, index) * bytes_, product_.b.rows, terms, staging);
}

WordBlock FoldReader::block(const std::byte* b, Range terms, Range columns,
                            WordStaging& staging) const {
  const Matrices& matrix = product_.b;
  if (!widen_ && !product_.window && matrix.rows.rank == 1 &&
      is_run(matrix.columns, columns.first, columns.count)) {
    return {reinterpret_cast<const uint64_t*>(b) + walk_offset(&matrix.rows, terms.first) +
                walk_offset(&matrix.columns, columns.first),
            matrix.rows.strides[0], terms.count, columns.count};
  }
  auto* const elements = reinterpret_cast<std::byte*>(staging.elements.data());
  for (int64_t term = 0; term < terms.count; ++term) {
    std::byte* const target = elements + term * columns.count * bytes_;
    if (!product_.window) {
      gather(matrix.columns, b + walk_offset(&matrix.rows, terms.first + term) * bytes_, bytes_,
             columns.first, columns.count, target);
      continue;
    }
    std::fill_n(target, columns.count * bytes_, std::byte{});
    for_each_patch_stretch(*product_.window, terms.first + term, columns,
                           [&](int64_t offset, const Walk& walk, int64_t count, int64_t at) {
                             gather(walk, b + offset * bytes_, bytes_, 0, count,
                                    target + at * bytes_);
                           });
  }
  return {widened(elements, terms.count * columns.count, staging), columns.count, terms.count,
          columns.count};
}

}  // namespace isobit::cpu
