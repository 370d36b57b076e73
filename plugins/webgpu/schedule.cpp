#include "plugins/webgpu/schedule.hpp"

#include <algorithm>
#include <bit>

namespace isobit::webgpu {
namespace {

constexpr uint32_t most_job_terms_per_thread = 256;
constexpr int64_t most_trips = 60000;

struct PlacedJob {
  uint64_t level;
  uint32_t team;
  Job job;
};

uint32_t terms_of(const Job& job) { return job.walked.end - job.walked.begin; }

// Adding a term takes at most 21 trips, and finding it a binary search. Threads run in step, so
// one job's terms may each wait for another's search.
int64_t trips_of(const PlacedJob& placed) {
  const Job& job = placed.job;
  const int64_t terms = (terms_of(job) + placed.team - 1) / placed.team;
  return (terms + 1) * (24 + 32) + (job.pivot == Job::pivot_of_part ? 500 : 180);
}

}  // namespace

Schedule::Schedule(std::span<const Job> equations, std::span<const uint32_t> levels,
                   uint32_t sides) {
  const uint32_t largest_team = equation_group / sides;
  const uint32_t most_terms = largest_team * most_job_terms_per_thread;
  std::vector<PlacedJob> placed;
  placed.reserve(equations.size());
  const auto place = [&](uint64_t level, const Job& job) {
    placed.push_back({level, std::min(std::bit_floor(terms_of(job) / 4 | 1), largest_team), job});
  };
  for (size_t index = 0; index < equations.size(); ++index) {
    Job job = equations[index];
    const uint64_t level = levels.empty() ? 0 : 2 * uint64_t{levels[index]};
    if (terms_of(job) > most_terms) job.total = totals++;
    for (; terms_of(job) > most_terms; job.walked.begin += most_terms) {
      const KeyRange part{job.walked.begin, job.walked.begin + most_terms};
      place(level, {job.unknown, Job::pivot_of_part, part, job.searched, job.total});
    }
    place(level + 1, job);
  }
  std::ranges::stable_sort(placed, {},
                           [](const PlacedJob& one) { return one.level << 8 | one.team; });

  jobs.reserve(placed.size());
  uint32_t first_round = 0;
  int64_t trips = 0;
  for (size_t index = 0; index < placed.size(); ++index) {
    const PlacedJob& one = placed[index];
    // A round takes the team of its longest job, so that a narrow level needs but one.
    if (rounds.size() == first_round || (rounds.back().jobs + 1) * one.team > largest_team)
      rounds.push_back({static_cast<uint32_t>(index), 0, 0});
    ++rounds.back().jobs;
    rounds.back().team = one.team;
    jobs.push_back(one.job);
    trips = std::max(trips, trips_of(one));
    if (index + 1 < placed.size() && placed[index + 1].level == one.level) continue;
    end_level(first_round, trips);
    first_round = static_cast<uint32_t>(rounds.size());
    trips = 0;
  }
}

void Schedule::end_level(uint32_t first_round, int64_t trips) {
  const uint32_t count = static_cast<uint32_t>(rounds.size()) - first_round;
  if (count > 4 || count * trips > most_trips) {
    dispatches.push_back({first_round, count, 1, trips});
    return;
  }
  if (dispatches.empty() || dispatches.back().groups > 1 ||
      dispatches.back().trips + count * trips > most_trips) {
    dispatches.push_back({first_round, 1, 0, 0});
  }
  dispatches.back().rounds_per_group += count;
  dispatches.back().trips += count * trips;
}

}  // namespace isobit::webgpu
