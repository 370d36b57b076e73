// The order in which groups solve a sparse op's equations.
#pragma once

#include <span>
#include <vector>

#include "plugins/common/sparse/equation.h"

namespace isobit::webgpu {

constexpr uint32_t equation_group = 64;

// An equation, as in equations.wgsl. The terms of a long one are cut into parts, which are added to
// a total in the workspace just before its level.
struct Job {
  static constexpr uint32_t pivot_of_part = 0xFFFFFFFC;
  static constexpr uint32_t no_total = UINT32_MAX;

  uint32_t unknown;
  uint32_t pivot;
  KeyRange walked;
  KeyRange searched{};
  uint32_t total = no_total;
};

// As many jobs of one level as a group takes at once.
struct Round {
  uint32_t first_job;
  uint32_t jobs;
  uint32_t team;
};

// A wide level has a group for each round. A run of narrow levels stays in one group.
struct Dispatch {
  uint32_t first_round;
  uint32_t groups;
  uint32_t rounds_per_group;
  int64_t trips;  // The most that a thread's loops make.
};

struct Schedule {
  // A group has `sides` threads for each one of a team, which is a power of two.
  Schedule(std::span<const Job> equations, std::span<const uint32_t> levels, uint32_t sides);

  std::vector<Job> jobs;
  std::vector<Round> rounds;
  std::vector<Dispatch> dispatches;
  uint32_t totals = 0;

 private:
  void end_level(uint32_t first_round, int64_t trips);
};

}  // namespace isobit::webgpu
