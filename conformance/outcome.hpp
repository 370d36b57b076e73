// What became of one case on one device.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace isobit::conformance {

enum class Status : uint8_t { passed, failed, declared, unsupported, skipped };
inline constexpr std::array status_names{"passed", "failed", "declared", "unsupported", "skipped"};

inline const char* status_name(Status status) {
  return status_names.at(static_cast<size_t>(status));
}

// The first wrong output. Values are written with their bits.
struct Mismatch {
  int64_t index = 0;
  std::string expected;
  std::string actual;
  uint64_t ulp = 0;
  std::vector<std::string> inputs{};  // The first few elements that it is made from.
  int64_t input_count = 0;
  std::optional<size_t> output{};  // Which one `index` counts in, if the op has several.
};

// What the plugin declared, and what was measured in the unit of its limit.
struct Declaration {
  std::string accumulator;
  bool flushes_subnormals = false;
  uint32_t ulp_limit = 0;
  double measured_ulp = 0;
};

// Entry i counts the outputs whose distance from the right value, in ULP, has i bits.
using Histogram = std::vector<uint64_t>;

struct Outcome {
  Status status = Status::passed;
  std::string message;  // Why it did not pass.
  std::optional<uint64_t> digest;
  std::optional<uint64_t> max_ulp;
  Histogram histogram;
  std::optional<Mismatch> mismatch;
  std::optional<Declaration> declaration;
  // Of a case that varies the threads: the fewest tasks that a run on several was split into.
  std::optional<uint64_t> least_tasks;
  // The device reported an error of its own, so later cases should not rely on this process.
  bool spoils_device = false;
};

}  // namespace isobit::conformance
