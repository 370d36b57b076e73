// The generators of cases, one for each family of ops.
#pragma once

#include <isobit/catalogue.h>

#include <array>
#include <functional>
#include <span>

#include "conformance/cases/cases.hpp"

namespace isobit::conformance {

struct Pattern;

// By docs/numerics.md, for the reductions, cumsum, the pools and the products.
Dtype usual_output(std::string_view op, Dtype dtype);

// Collects the cases of one op and dtype.
class CaseList {
 public:
  CaseList(const isobit_op_info& op, Dtype dtype, Level level, uint64_t seed,
           std::vector<Case>& all)
      : op_(op), dtype_(dtype), level_(level), seed_(seed), all_(all) {}

  [[nodiscard]] std::string_view op() const { return op_.name; }
  [[nodiscard]] Dtype dtype() const { return dtype_; }
  [[nodiscard]] uint64_t seed() const { return seed_; }
  [[nodiscard]] bool is_thorough() const { return level_ != Level::quick; }
  [[nodiscard]] size_t input_count() const { return op_.required_input_count; }
  [[nodiscard]] std::span<const Dtype> out_dtypes() const {
    return {op_.out_dtypes, op_.out_dtype_count};
  }

  // For the ops of usual_output: the other outputs to try, and the patterns that mean something in
  // this dtype.
  [[nodiscard]] std::vector<Dtype> other_outputs() const;
  [[nodiscard]] std::vector<Pattern> own_patterns() const;
  // Whether to try layouts and properties, for which one dtype of each kind stands at first.
  [[nodiscard]] bool is_main_dtype() const {
    return is_thorough() || dtype_ == ISOBIT_F32 || dtype_ == ISOBIT_F64 || dtype_ == ISOBIT_I8;
  }

  // The reference lasts until the next call.
  Case& add(std::string label, std::vector<InputSpec> inputs, Attributes attributes = {}) {
    return all_.emplace_back(Case{op_.name, dtype_, std::move(label), std::move(inputs),
                                  std::move(attributes), usual_output(op(), dtype_)});
  }

  // Calls make(label), which adds a case, for each placement but the dense one.
  template <class Make>
  void add_placements(const std::string& label, Make make) {
    constexpr std::array names{"shifted", "transposed", "spread", "reversed"};
    for (size_t index = 0; index < names.size(); ++index) {
      make(label + "-" + names.at(index)).placement = static_cast<Placement>(index + 1);
    }
  }

  // Calls make(label, random), which adds a case, as often as the level asks for.
  template <class Make>
  void add_random(Make make) {
    for (int index = 0; index < (level_ == Level::quick ? 6 : 200); ++index) {
      const std::string label = "random-" + std::to_string(index);
      Random random(seed_, op_.name + dtype_name(dtype_) + label);
      Case& added = make(label, random);
      added.placement =
          static_cast<Placement>(random.between(0, static_cast<int64_t>(Placement::reversed)));
    }
  }

  // Adds a case for each property and each rule of the ABI. make(label, pattern) adds a small dense
  // one, whose output has more than 16 rows.
  using MakeSample = std::function<Case&(const std::string& label, const Pattern& pattern)>;
  // `wanted`, if given, picks among them.
  using Wanted = std::function<bool(Property property, isobit_mode mode)>;
  void add_properties(const MakeSample& make, const Wanted& wanted = {});

  // At the exhaustive level, adds every input of an elementwise op that has at most 2^32, in
  // pieces.
  void add_sweeps(const std::string& prefix, Dtype target);

 private:
  const isobit_op_info& op_;
  Dtype dtype_;
  Level level_;
  uint64_t seed_;
  std::vector<Case>& all_;
};

// The fills of the terms of a sum, and of what a product multiplies them with.
struct Pattern {
  const char* name;
  Fill terms;
  Fill factors;
  bool suits_fast;
};

inline constexpr Pattern bell{"bell", Fill::bell, Fill::bell, true};
inline constexpr Pattern positive{"positive", Fill::positive, Fill::positive, true};
inline constexpr Pattern cancelling{"cancelling", Fill::cancelling, Fill::mirrored, false};
inline constexpr Pattern ties{"ties", Fill::ties, Fill::powers, false};
inline constexpr Pattern subnormal{"subnormal", Fill::subnormal, Fill::bell, true};
inline constexpr std::array patterns{bell,
                                     positive,
                                     cancelling,
                                     ties,
                                     Pattern{"integers", Fill::integers, Fill::integers, true},
                                     Pattern{"wide", Fill::wide, Fill::wide, false},
                                     Pattern{"overflow", Fill::huge, Fill::bell, false},
                                     subnormal,
                                     Pattern{"underflow", Fill::tiny, Fill::tiny, false},
                                     Pattern{"zeros", Fill::zeros, Fill::positive, false},
                                     Pattern{"specials", Fill::specials, Fill::specials, false},
                                     Pattern{"neighbours", Fill::neighbours, Fill::powers, false}};

inline const Pattern& random_pattern(Random& random) {
  return patterns.at(random.between(0, patterns.size() - 1));
}

// Up to `most_rank` axes, of about `most_elements` in all at most.
Shape random_shape(Random& random, int64_t most_rank, int64_t most_elements);
// A shape that broadcasts to the given one.
Shape random_broadcast(Random& random, Shape shape);

// More than eight of the largest chunk, and odd.
inline constexpr int64_t split_elements = 140003;

void add_arithmetic_cases(CaseList& list);
void add_fourier_cases(CaseList& list);
void add_function_cases(CaseList& list);
void add_cast_cases(CaseList& list);
// What those two add for the usual floats.
void add_binary_cases(CaseList& list);
void add_float_cast_cases(CaseList& list);
void add_where_cases(CaseList& list);
void add_full_cases(CaseList& list);
void add_concat_cases(CaseList& list);
void add_take_cases(CaseList& list);
void add_copy_cases(CaseList& list);
void add_random_cases(CaseList& list);
void add_reduction_cases(CaseList& list);
void add_cumsum_cases(CaseList& list);
void add_pool_cases(CaseList& list);
void add_normalization_cases(CaseList& list);
void add_matmul_cases(CaseList& list);
void add_conv2d_cases(CaseList& list);
void add_sparse_cases(CaseList& list);
// For whichever op has any.
void add_structured_cases(CaseList& list);

}  // namespace isobit::conformance
