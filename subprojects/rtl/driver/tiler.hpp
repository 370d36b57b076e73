// Runs jobs on the chip, in tiles that fit its memories. It only moves bits in and out.
//
// A tile holds as many whole lines as fit. A longer line goes in pieces, one output at a time, and
// the partial sum waits in the chip's accumulator.
#pragma once

#include <atomic>
#include <mutex>

#include "job.hpp"

namespace rtl {

// Any thread may call it; jobs take turns.
class Tiler {
 public:
  explicit Tiler(const Options& options);

  void run(const Job& job, const Places& places);
  // Of the jobs that have ended.
  [[nodiscard]] uint64_t cycles() const { return cycles_; }

 private:
  class Pass;

  Options options_;
  std::mutex mutex_;
  Chip chip_;
  std::vector<int64_t> targets_;  // The offsets of the outputs that the chip still owes, in order.
  std::atomic<uint64_t> cycles_ = 0;
};

}  // namespace rtl
