// The operands of a fold, as words.
#pragma once

#include "plugins/cpu/access.hpp"
#include "plugins/cpu/pipeline.hpp"
#include "plugins/cpu/simd/fold.hpp"

namespace isobit::cpu {

// What a read leaves its words in, unless it can point into the tensor.
struct WordStaging {
  static constexpr int64_t capacity = 4096;

  alignas(64) std::array<uint64_t, capacity> elements;
  alignas(64) std::array<uint64_t, capacity> words;
};

class FoldReader {
 public:
  FoldReader(const Kernels& kernels, const plugin::Fold& problem);

  [[nodiscard]] Dtype word_dtype() const { return word_dtype_; }

  // `a` and `b` point to one matrix of the batch.
  const uint64_t* row(const std::byte* a, int64_t index, Range terms, WordStaging& staging) const;
  const uint64_t* column(const std::byte* b, int64_t index, Range terms,
                         WordStaging& staging) const;
  WordBlock block(const std::byte* b, Range terms, Range columns, WordStaging& staging) const;

 private:
  const uint64_t* run(const std::byte* base, const Walk& walk, Range range,
                      WordStaging& staging) const;
  const uint64_t* widened(const std::byte* elements, int64_t count, WordStaging& staging) const;

  plugin::Product product_;
  int64_t bytes_;
  Dtype word_dtype_;
  std::optional<Pipeline> widen_;
};

}  // namespace isobit::cpu
