// Which cases to run, and what to ask of them.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "conformance/cases/cases.hpp"

namespace isobit::conformance {

struct Selection {
  Level level = Level::quick;
  uint64_t seed = 0;
  std::optional<isobit_mode> mode;
  std::string filter = "*";
  std::vector<std::string> required;  // Globs of the cases that may not be unsupported.
  std::optional<uint64_t> ulp_limit;
  uint64_t shard = 1;  // From 1 to `shards`.
  uint64_t shards = 1;
};

// A glob's * matches slashes too.
bool matches(const std::string& glob, const std::string& name);

// The places in `all` of the selected cases. Throws if there is none.
std::vector<size_t> select_cases(const std::vector<Case>& all, const Selection& selection);

}  // namespace isobit::conformance
