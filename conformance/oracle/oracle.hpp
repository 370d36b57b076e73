// What each op must return, worked out with GMP and MPFR from the definitions in docs/numerics.md.
// It reads a call as the application made it, so it checks the host's canonical form too.
#pragma once

#include <isobit/cpp/attribute.hpp>
#include <optional>
#include <string>
#include <vector>

#include "conformance/array.hpp"
#include "conformance/oracle/bounds.hpp"

namespace isobit::conformance {

// How much of an Answer is wanted.
enum class Detail : uint8_t { bits, bound, terms };

struct Call {
  std::string op;
  std::vector<Array> inputs;
  Attributes attributes;
  Dtype out_dtype;
  Detail detail = Detail::bound;
  // The inputs are millions of elements of one shape, which calls for a faster method than MPFR.
  bool is_sweep = false;
  // If set, the answer holds only the sources of this element of that output.
  std::optional<int64_t> traced{};
  size_t traced_output = 0;

  // `fallback` if the attribute is absent.
  [[nodiscard]] std::vector<int64_t> integers(const std::string& name,
                                              std::vector<int64_t> fallback) const;
  [[nodiscard]] bool flag(const std::string& name) const { return integers(name, {0})[0] != 0; }
  [[nodiscard]] double real(const std::string& name, double fallback) const;
};

// Where fast mode's result must lie.
struct Tolerance {
  double centre;
  double radius;
};

// An element of an input, counted in C order.
struct Source {
  size_t input;
  int64_t index;
};

struct Answer {
  Array output;
  // For each output; none if the op is exact in fast mode too.
  std::vector<Tolerance> tolerances{};
  // For each output; none if the op does no arithmetic.
  std::vector<Terms> terms{};
  std::vector<Source> sources{};
  // The elements of the last input that make the call fail, or the lowest row whose pivot does. If
  // there are any, the outputs mean nothing but their shapes.
  std::vector<int64_t> refused{};
  Arrays later_outputs{};  // Of an op that has several. None has a bound.
};

// The call must be valid.
Answer consult_oracle(const Call& call);

}  // namespace isobit::conformance
