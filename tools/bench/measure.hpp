// Timing isobit and its peers side by side.
#pragma once

#include <isobit/isobit.hpp>
#include <map>
#include <optional>

#include "conformance/array.hpp"
#include "tools/bench/benchmarks.hpp"

namespace isobit::bench {

struct Measurement {
  double seconds = 0;
  std::string peer;  // The fastest one; or, with no peer_seconds, why there is none.
  std::optional<double> peer_seconds;
};

// Bell-shaped inputs, which are made once.
class Inputs {
 public:
  static constexpr size_t positive = SIZE_MAX;  // An input that lies in [1/2, 3/2) instead.

  std::span<const std::byte> get(Dtype dtype, size_t input, int64_t count);

 private:
  std::map<std::pair<Dtype, size_t>, conformance::Array> made_;
};

// Times a prepared launch with each of the settings, which differ in their chunks alone.
std::vector<Measurement> measure(const Device& device, const Benchmark& benchmark,
                                 const std::vector<Settings>& settings, Inputs& inputs);

}  // namespace isobit::bench
