// Exact numbers, and their one rounding.
#pragma once

#include <gmpxx.h>
#include <mpfr.h>

#include <array>
#include <vector>

#include "conformance/oracle/oracle.hpp"

namespace isobit::conformance {

class Real {
 public:
  explicit Real(mpfr_prec_t precision) { mpfr_init2(value_, precision); }
  Real(const Real&) = delete;
  Real& operator=(const Real&) = delete;
  ~Real() { mpfr_clear(value_); }
  [[nodiscard]] mpfr_ptr get() { return value_; }

 private:
  mpfr_t value_;
};

// Rounds to a format as IEEE 754 does, subnormals and overflow included.
class Rounder {
 public:
  explicit Rounder(Dtype dtype) : format_(format_of(dtype)), result_(format_.precision) {}

  // compute(result) is one MPFR operation, to nearest, and returns its ternary value.
  template <class Compute>
  uint64_t operator()(Compute compute) {
    return into_range(compute(result_.get()));
  }

 private:
  uint64_t into_range(int ternary);

  FloatFormat format_;
  Real result_;
};

struct Term {
  double value = 0;
  bool subnormal = false;
  Source source{0, -1};  // The index is negative for padding.
  int32_t low = 0;       // An integer is value + low, which f64 alone may not hold.
};

inline Term term_at(const Call& call, Source source, FloatFormat format) {
  const uint64_t bits = call.inputs[source.input].bits(source.index);
  return {format.decode(bits), format.is_subnormal(bits), source};
}

Layout broadcast(Layout layout, const Shape& shape);
// The offsets in `layout` of each element of the shape that it broadcasts to.
std::vector<int64_t> broadcast_offsets(const Layout& layout, const Shape& shape);
Shape common_shape(Shape a, Shape b);

// The inputs of an elementwise op.
struct Broadcast {
  explicit Broadcast(const Call& call);
  [[nodiscard]] Source source(size_t input, int64_t index) const {
    return {input, offset_at(layouts[input], index)};
  }

  Shape shape;
  std::vector<Layout> layouts;
};

// add, mul and a plain cast among f64, f32, f16 and bf16, with the terms that a declared bound
// needs.
Answer answer_elementwise(const Call& call);
Answer answer_arithmetic(const Call& call);
Answer answer_any_cast(const Call& call);
Answer answer_fourier(const Call& call);
Answer answer_where(const Call& call);
Answer answer_full(const Call& call);
Answer answer_concat(const Call& call);
Answer answer_take(const Call& call);
Answer answer_copy(const Call& call);
Answer answer_reduction(const Call& call);
Answer answer_cumsum(const Call& call);
Answer answer_pool(const Call& call);
Answer answer_normalization(const Call& call);
Answer answer_matmul(const Call& call);
Answer answer_conv2d(const Call& call);
Answer answer_spmv(const Call& call);
Answer answer_trsv(const Call& call);
Answer answer_factor(const Call& call);
Answer answer_triangles(const Call& call);

}  // namespace isobit::conformance
