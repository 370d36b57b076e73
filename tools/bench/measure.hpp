// Timing isobit and its peers side by side.
#pragma once

#include <isobit/isobit.hpp>
#include <optional>

#include "tools/bench/inputs.hpp"
#include "tools/bench/race.hpp"

namespace isobit::bench {

struct Measurement {
  double seconds = 0;
  std::string peer;  // The fastest one; or, with no peer_seconds, why there is none.
  std::optional<double> peer_seconds;
};

// Times a prepared launch with each of the settings, which differ in their chunks alone.
std::vector<Measurement> measure(const Device& device, const Benchmark& benchmark,
                                 const std::vector<Settings>& settings, Inputs& inputs);

}  // namespace isobit::bench
