// The bounds of fast mode, which docs/conformance.md derives.
#pragma once

#include <isobit/extensions/bounds.h>

#include "conformance/format.hpp"

namespace isobit::conformance {

// What a bound needs to know of one output.
struct Terms {
  double result = 0;     // The exact one, as nearly as f64 holds it.
  double magnitude = 0;  // The sum of the magnitudes of the finite terms.
  double flushable = 0;  // The same of all terms that have a subnormal factor.
  double roundings = 0;  // The most that a term passes through.
  double divisor = 1;
};

// How far from the exact result a sum of inputs of this dtype may lie.
double published_radius(const Terms& terms, Dtype dtype, FloatFormat output);

class DeclaredBound {
 public:
  DeclaredBound(const isobit_bound& bound, Dtype output);

  // The same as published_radius, for the declared arithmetic.
  [[nodiscard]] double radius(const Terms& terms) const;
  // An error in the unit of the declared limit.
  [[nodiscard]] double in_last_places(const Terms& terms, double error) const;
  // Whether this infinity or NaN may stand for the result.
  [[nodiscard]] bool excuses(const Terms& terms, double got) const;

 private:
  [[nodiscard]] double underflow_of(FloatFormat format) const;

  FloatFormat accumulator_;
  FloatFormat output_;
  bool flushes_;
};

}  // namespace isobit::conformance
