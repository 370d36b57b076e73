// The elementary functions, from MPFR.
#pragma once

#include <string_view>

#include "conformance/oracle/exact.hpp"

namespace isobit::conformance {

struct Function {
  std::string_view op;
  // As MPFR's own functions: rounds correctly to the result's precision, and returns the sign of
  // the error.
  int (*exact)(mpfr_ptr result, mpfr_srcptr x, mpfr_rnd_t rounding);
  double (*in_f64)(double x);
};

const Function& function_named(std::string_view op);

class FunctionOracle {
 public:
  FunctionOracle(std::string_view op, Dtype dtype)
      : function_(function_named(op)), format_(format_of(dtype)), round_(dtype) {}

  uint64_t exact(uint64_t bits);
  // The same, for sweeps: it trusts the C library's f64 to 40 bits, and asks MPFR only near a tie.
  uint64_t quick(uint64_t bits);

 private:
  const Function& function_;
  FloatFormat format_;
  Rounder round_;
  Real x_{53};
};

Answer answer_function(const Call& call);

}  // namespace isobit::conformance
