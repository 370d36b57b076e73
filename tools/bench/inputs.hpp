// The values that the benchmarks run on.
#pragma once

#include <map>
#include <tuple>

#include "conformance/cases/fill.hpp"
#include "tools/bench/benchmarks.hpp"

namespace isobit::bench {

class Inputs {
 public:
  // The usual values of that input, bell-shaped for most, in any dtype. They are made once, and
  // last until more of them are asked for. An absent input has none.
  std::span<const std::byte> usual(const Benchmark& benchmark, size_t input, Dtype dtype);

 private:
  std::map<std::tuple<Dtype, conformance::Fill, size_t>, conformance::Array> made_;
};

// For a benchmark with a structure.
conformance::Array structured_input(const Benchmark& benchmark, size_t input);

}  // namespace isobit::bench
