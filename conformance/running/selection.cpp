#include "conformance/running/selection.hpp"

#include <fmt/format.h>
#include <fnmatch.h>

namespace isobit::conformance {

bool matches(const std::string& glob, const std::string& name) {
  return fnmatch(glob.c_str(), name.c_str(), 0) == 0;
}

std::vector<size_t> select_cases(const std::vector<Case>& all, const Selection& selection) {
  const auto no_match = [&](const char* flag, const std::string& glob, const char* among) {
    return Error(ISOBIT_INVALID_ARGUMENT,
                 fmt::format("{} '{}' matches no case{}; names look like {}", flag, glob, among,
                             all.front().name()));
  };
  const auto is_chosen = [&](const Case& test) {
    return test.mode == selection.mode.value_or(test.mode) &&
           matches(selection.filter, test.name());
  };
  std::vector<size_t> selected;
  uint64_t matched = 0;
  for (size_t index = 0; index < all.size(); ++index) {
    if (is_chosen(all[index]) && matched++ % selection.shards == selection.shard - 1)
      selected.push_back(index);
  }
  if (matched == 0)
    throw no_match("--filter", selection.filter, selection.mode ? " of that --mode" : "");
  // A misspelt glob would require nothing.
  for (const std::string& glob : selection.required) {
    if (std::ranges::none_of(
            all, [&](const Case& test) { return matches(glob, test.name()) && is_chosen(test); }))
      throw no_match("--require", glob, " that would run");
  }
  if (selected.empty()) {
    throw Error(ISOBIT_INVALID_ARGUMENT,
                fmt::format("shard {} of {} is empty: only {} case(s) match", selection.shard,
                            selection.shards, matched));
  }
  return selected;
}

}  // namespace isobit::conformance
