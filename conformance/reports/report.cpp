#include "conformance/reports/report.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

#include <isobit/cpp/tensor.hpp>
#include <numeric>

namespace isobit::conformance {
namespace {

std::string shell_word(const std::string& text) {
  constexpr std::string_view plain =
      "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-+=./:,";
  if (!text.empty() && text.find_first_not_of(plain) == std::string::npos) return text;
  std::string quoted = "'";
  for (const char letter : text)
    quoted += letter == '\'' ? std::string("'\\''") : std::string(1, letter);
  return quoted + "'";
}

}  // namespace

void Tally::add(const Outcome& outcome) {
  ++counts.at(static_cast<size_t>(outcome.status));
  max_ulp = std::max(max_ulp, outcome.max_ulp.value_or(0));
  histogram.resize(std::max(histogram.size(), outcome.histogram.size()));
  for (size_t bin = 0; bin < outcome.histogram.size(); ++bin)
    histogram[bin] += outcome.histogram[bin];
  if (outcome.declaration &&
      (!declaration || declaration->measured_ulp < outcome.declaration->measured_ulp))
    declaration = outcome.declaration;
}

int64_t Tally::total() const { return std::accumulate(counts.begin(), counts.end(), int64_t{0}); }

Status Tally::status() const {
  for (const Status found : {Status::failed, Status::declared, Status::passed, Status::skipped}) {
    if (count(found) > 0) return found;
  }
  return Status::unsupported;
}

std::string Tally::brief() const {
  switch (status()) {
    case Status::failed: return fmt::format("{} FAILED", count(Status::failed));
    case Status::passed: return fmt::format("{}/{}", count(Status::passed), total());
    case Status::declared:
      return fmt::format("{}/{}, {} declared", count(Status::passed), total(),
                         count(Status::declared));
    default: return status_name(status());
  }
}

std::string Tally::counts_text() const {
  std::vector<std::string> parts;
  for (size_t index = 0; index < counts.size(); ++index)
    parts.push_back(fmt::format("{} {}", counts.at(index), status_names.at(index)));
  return fmt::format("{}", fmt::join(parts, ", "));
}

Tally DeviceResult::tally() const {
  Tally all;
  for (const Outcome& outcome : outcomes) all.add(outcome);
  return all;
}

std::string DeviceResult::heading() const {
  std::string text = subject.facts.id;
  if (!subject.facts.name.empty())
    text += fmt::format("  {} ({})", subject.facts.name, subject.facts.driver);
  for (const auto& [key, value] : subject.options) text += fmt::format(" {}={}", key, value);
  return text;
}

const char* DeviceResult::verdict() const {
  constexpr std::array texts{"conforms", "failed", "conforms with declared bounds", "ran no case",
                             "ran no case"};
  return texts.at(static_cast<size_t>(tally().status()));
}

std::string DeviceResult::threads_note() const {
  std::optional<uint64_t> most;
  for (const Outcome& outcome : outcomes) most = std::max(most, outcome.least_tasks);
  if (!most) return "";
  if (*most > 0) return "the host's pool ran its tasks, with each thread count and chunk size";
  return "the host's pool was not used, so only the settings passed to the plugin and the number "
         "of "
         "callers were varied";
}

bool Report::passes() const {
  return !devices.empty() && std::ranges::all_of(devices, [&](const DeviceResult& device) {
    return device.tally().conforms() || excuses(device);
  });
}

bool Report::excuses(const DeviceResult& device) const {
  const auto ran_a_case = [](const DeviceResult& one) {
    return one.tally().conforms() || one.tally().status() == Status::failed;
  };
  return setup.device_ids.empty() && setup.plugin_files.empty() && !ran_a_case(device) &&
         std::ranges::any_of(devices, ran_a_case);
}

std::string Report::digest(const DeviceResult& device) const {
  std::string lines;
  for (size_t test = 0; test < cases.size(); ++test) {
    const std::optional<uint64_t>& digest = device.outcomes[test].digest;
    if (cases[test].mode == ISOBIT_EXACT && digest)
      lines += cases[test].name() + " " + digest_text(*digest) + "\n";
  }
  return digest_text(XXH3_64bits(lines.data(), lines.size()));
}

Coverage Report::grid(const DeviceResult& device, std::optional<isobit_mode> mode) const {
  Coverage grid;
  std::set<Dtype> dtypes;
  for (size_t index = 0; index < cases.size(); ++index) {
    const Case& test = cases[index];
    if (test.mode != mode.value_or(test.mode)) continue;
    if (grid.ops.empty() || grid.ops.back() != test.op) grid.ops.push_back(test.op);
    dtypes.insert(test.dtype());
    grid.cells[{test.op, test.dtype()}].add(device.outcomes[index]);
  }
  grid.dtypes.assign(dtypes.begin(), dtypes.end());
  return grid;
}

std::string Report::reproduce(const DeviceResult& device, const Case& test) const {
  std::string command = "isobit conform";
  for (const std::string& file : setup.plugin_files) command += " --plugin " + shell_word(file);
  command += " --device " + shell_word(device.subject.facts.id);
  for (const auto& [key, value] : device.subject.options)
    command += " --option " + shell_word(fmt::format("{}={}", key, value));
  if (setup.in_process) command += " --in-process";
  if (setup.timeout_seconds != default_timeout_seconds)
    command += fmt::format(" --timeout {}", setup.timeout_seconds);
  if (selection.level != Level::quick)
    command += fmt::format(" --level {}", level_name(selection.level));
  if (selection.ulp_limit) command += fmt::format(" --max-ulp {}", *selection.ulp_limit);
  for (const std::string& glob : selection.required) {
    if (matches(glob, test.name())) command += " --require " + shell_word(glob);
  }
  return command + fmt::format(" --seed {} --filter {}", selection.seed, shell_word(test.name()));
}

Facts Report::failure_facts(const DeviceResult& device, size_t test) const {
  Facts facts;
  if (const std::optional<Mismatch>& wrong = device.outcomes[test].mismatch) {
    std::string inputs = fmt::format("{}", fmt::join(wrong->inputs, ", "));
    const int64_t unnamed = wrong->input_count - std::ssize(wrong->inputs);
    if (unnamed > 0) inputs += fmt::format(", and {} more", unnamed);
    facts = {{"inputs", inputs.empty() ? "none" : inputs},
             {"expected", wrong->expected},
             {"actual", wrong->actual},
             {"distance", fmt::format("{} ULP", wrong->ulp)}};
  }
  facts.emplace_back("repeat", reproduce(device, cases[test]));
  return facts;
}

std::vector<std::string> Report::caveats() const {
  std::vector<std::string> lines;
  for (const auto& [plugin, reason] : absent)
    lines.push_back(fmt::format("Not checked: {} gave no device: {}", plugin, reason));
  for (const DeviceResult& device : devices) {
    if (excuses(device))
      lines.push_back("Not checked: " + device.subject.facts.id + " can run none of these cases.");
  }
  if (selection.filter != "*")
    lines.push_back("Only the cases that match " + selection.filter + " ran.");
  if (selection.mode) lines.push_back(fmt::format("Only {} mode ran.", mode_name(*selection.mode)));
  if (selection.shards > 1)
    lines.push_back(fmt::format("Only shard {} of {} ran.", selection.shard, selection.shards));
  if (resumed > 0)
    lines.push_back(fmt::format("{} outcome(s) come from {}.", resumed, *setup.journal));
  if (setup.in_process)
    lines.emplace_back("The cases ran in this process, with no isolation and no time limit.");
  return lines;
}

std::string Report::started_text() const {
  std::tm parts{};
  std::array<char, 32> text{};
  std::strftime(text.data(), text.size(), "%FT%TZ", gmtime_r(&started, &parts));
  return text.data();
}

std::string declaration_text(const Declaration& declaration) {
  return fmt::format("accumulates in {}, {} subnormals, at most {} ULP; measured {:.3g} ULP",
                     declaration.accumulator, declaration.flushes_subnormals ? "flushes" : "keeps",
                     declaration.ulp_limit, declaration.measured_ulp);
}

}  // namespace isobit::conformance
