// Finding a workload's peers, and timing contenders in turns.
#pragma once

#include <isobit/isobit.hpp>

#include "tools/bench/peer.hpp"

namespace isobit::bench {

// The median time of each. They take turns, so that a drift in the machine's speed hits all alike.
std::vector<double> race(const std::vector<Contender>& contenders);

// Those that work: each has run once. Throws if there is none. `output` is isobit's last.
std::vector<Contender> find_peers(const Device& device, const Workload& workload,
                                  const Tensor& output);

inline int index_of(const Device& device) {
  return std::stoi(device.id().substr(device.id().find(':') + 1));
}

}  // namespace isobit::bench
