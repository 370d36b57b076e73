#include <fmt/format.h>

#include <filesystem>
#include <nlohmann/json.hpp>

#include "conformance/reports/json.hpp"
#include "conformance/runner.hpp"
#include "tools/arguments.hpp"
#include "tools/conform_summary.hpp"
#include "tools/terminal.hpp"

namespace isobit::tool {
namespace {

using namespace conformance;

constexpr std::pair<const char*, std::string (*)(const Report&)> documents[] = {
    {"junit", junit_document}, {"html", html_document}};

Selection read_selection(const Arguments& arguments) {
  const std::string given = arguments.text("level").value_or("quick");
  const auto level = std::ranges::find(level_names, given);
  if (level == level_names.end())
    refuse("--level is quick, full or exhaustive, not '" + given + "'");
  const std::string shard = arguments.text("shard").value_or("1/1");
  const size_t slash = shard.find('/');
  if (slash == std::string::npos) refuse("--shard takes I/N, such as 2/8, not '" + shard + "'");
  const uint64_t shards = parse_number("shard", shard.substr(slash + 1), 1, 1'000'000);
  return {.level = static_cast<Level>(level - level_names.begin()),
          .seed = arguments.number("seed", 0).value_or(0),
          .mode = arguments.mode(),
          .filter = arguments.text("filter").value_or("*"),
          .required = arguments.all("require"),
          .ulp_limit = arguments.number("max-ulp", 0),
          .shard = parse_number("shard", shard.substr(0, slash), 1, shards),
          .shards = shards};
}

Setup read_setup(const Arguments& arguments) {
  const bool in_process = arguments.has("in-process");
  for (const char* flag : {"jobs", "timeout"}) {
    if (in_process && arguments.has(flag))
      refuse(fmt::format("--{} is for child processes, but --in-process starts none", flag));
  }
  // Each job starts every device's driver.
  const uint64_t jobs = in_process ? 1 : std::min(isobit_default_threads(), 4U);
  return {.plugin_files = arguments.all("plugin"),
          .device_ids = arguments.all("device"),
          .options = arguments.pairs("option"),
          .in_process = in_process,
          .jobs = arguments.number("jobs", 1, 256).value_or(jobs),
          .timeout_seconds =
              arguments.number("timeout", 1, 1'000'000).value_or(default_timeout_seconds),
          .journal = arguments.text("resume")};
}

// A bad path should not cost a long run.
void check_paths(const Arguments& arguments) {
  std::set<std::filesystem::path> targets;
  for (const char* flag : {"junit", "html", "resume"}) {
    const std::optional<std::string> path = arguments.text(flag);
    if (!path) continue;
    const PendingFile discarded(*path);
    if (!targets.insert(std::filesystem::weakly_canonical(std::filesystem::absolute(*path))).second)
      refuse(fmt::format("--{} names {}, which another flag writes too", flag, *path));
  }
}

Report run_with_progress(const Selection& selection, const Setup& setup) {
  Progress progress;
  return run_suite(selection, setup, [&](size_t done, size_t total, const std::string& name) {
    progress.show(done, total, name);
  });
}

int conform(const Arguments& arguments) {
  const Selection selection = read_selection(arguments);
  const Setup setup = read_setup(arguments);
  check_paths(arguments);
  const Report report = run_with_progress(selection, setup);
  std::vector<PendingFile> files;
  for (const auto& [flag, document] : documents) {
    if (const auto path = arguments.text(flag)) files.emplace_back(*path).write(document(report));
  }
  if (arguments.has("json")) {
    print_json(json_document(report));
  } else {
    print_summary(report);
  }
  finish_output();
  for (const PendingFile& file : files) file.commit();
  return report.passes() ? 0 : check_failed;
}

}  // namespace

Command conform_command() {
  return {"conform",
          "",
          "Check devices against the oracle, bit for bit.",
          "isobit conform --device cpu --device cuda --filter 'matmul/f32/*' --html report.html",
          {{"device", "D", "every device by default, or with --plugin that file's", true},
           option_flag,
           {"mode", "M", "exact or fast; both by default"},
           {"level", "L", "quick (the default), full or exhaustive"},
           {"filter", "GLOB", "run the cases whose names, OP/DTYPE/MODE/LABEL, match"},
           {"seed", "N", "of the inputs; 0 by default"},
           {"require", "GLOB", "fail the matching cases if they are unsupported", true},
           {"max-ulp", "N", "a limit of your own in fast mode"},
           {"junit", "FILE", "write the report as JUnit XML too"},
           {"html", "FILE", "write the report as one web page too"},
           {"shard", "I/N", "run every Nth case, from the Ith"},
           {"resume", "FILE", "keep outcomes in this file, and run only the cases that it lacks"},
           {"jobs", "N", "cases run at once; one for each core by default, up to 4"},
           {"timeout", "SECONDS", "for one case on one device; 120 by default"},
           {"in-process", nullptr, "start no child process, as under a debugger or an emulator"}},
          conform,
          true};
}

}  // namespace isobit::tool
