#include <fmt/format.h>

#include <map>
#include <nlohmann/json.hpp>

#include "conformance/report.hpp"
#include "tools/arguments.hpp"
#include "tools/terminal.hpp"

namespace isobit::tool {
namespace {

using namespace conformance;

Selection read_selection(const Arguments& arguments) {
  const std::string level = arguments.text("level").value_or("quick");
  if (level != "quick" && level != "full") refuse("--level is quick or full, not '" + level + "'");
  return {.level = level == "quick" ? Level::quick : Level::full,
          .seed = arguments.number("seed", 0).value_or(0),
          .mode = arguments.mode(),
          .filter = arguments.text("filter").value_or("*"),
          .required = arguments.all("require"),
          .ulp_limit = arguments.number("max-ulp", 0)};
}

// Those named, or else all of the named plugins', or else all.
std::vector<std::string> choose_devices(const Arguments& arguments,
                                        std::vector<AbsentPlugin>& absent) {
  std::vector<std::string> ids = arguments.all("device");
  if (!ids.empty()) return ids;
  PluginList plugins = arguments.has("plugin") ? PluginList() : list_plugins();
  for (const std::string& file : arguments.all("plugin"))
    plugins.loaded.push_back(&load_plugin(file));
  for (const isobit_plugin_info* plugin : plugins.loaded) {
    for (uint32_t index = 0; index < plugin->device_count; ++index)
      ids.push_back(device_id(*plugin, index));
    if (plugin->device_count == 0) absent.push_back({plugin->name, plugin->no_device_reason});
  }
  for (const auto& [path, reason] : plugins.rejected) {
    if (path.ends_with(".so")) absent.push_back({std::string(path), std::string(reason)});
  }
  return ids;
}

// Passed cases of all, by op and dtype.
void print_counts(const DeviceResult& device) {
  std::vector<std::vector<std::string>> rows;
  for (auto first = device.cases.begin(); first != device.cases.end();) {
    const auto last = std::find_if(first, device.cases.end(), [&](const CaseResult& result) {
      return result.test.op != first->test.op || result.test.dtype() != first->test.dtype();
    });
    const auto passed = std::count_if(first, last, [](const CaseResult& result) {
      return result.outcome.status == Status::passed;
    });
    constexpr size_t cells_per_row = 7;
    const bool same_op =
        first != device.cases.begin() && std::prev(first)->test.op == first->test.op;
    if (!same_op || rows.back().size() == cells_per_row)
      rows.push_back({same_op ? "" : "  " + first->test.op});
    rows.back().push_back(
        fmt::format("{} {}/{}", dtype_name(first->test.dtype()), passed, last - first));
    first = last;
  }
  print_table(rows);
}

void print_device(const Report& report, const DeviceResult& device) {
  const isobit_device_info& info = device.subject.device.info();
  std::string heading =
      fmt::format("{}  {} ({})", device.subject.device.id(), info.name, info.driver);
  for (const auto& [key, value] : device.subject.options)
    heading += fmt::format(" {}={}", key, value);
  print(printable(heading));
  print_counts(device);
  constexpr int64_t most_shown = 10;
  int64_t failures = 0;
  for (const auto& [test, outcome] : device.cases) {
    if (outcome.status != Status::failed || ++failures > most_shown) continue;
    print("  " + verdict_text(false, "FAILED") +
          printable(fmt::format(" {}: {}\n    {}", test.name(), outcome.message,
                                report.reproduce(device, test))));
  }
  if (failures > most_shown)
    print(fmt::format("  ... and {} more, which --json lists", failures - most_shown));
  print(fmt::format("  {} passed, {} failed, {} unsupported; digest {}\n",
                    device.count(Status::passed), failures, device.count(Status::unsupported),
                    digest_text(device.digest())));
}

void print_report(const Report& report) {
  std::vector<std::string> verdicts;
  for (const DeviceResult& device : report.devices) {
    print_device(report, device);
    const char* verdict = device.count(Status::failed) > 0   ? "failed"
                          : device.count(Status::passed) > 0 ? "conforms"
                                                             : "ran no case";
    verdicts.push_back(device.subject.device.id() + " " + verdict);
  }
  if (verdicts.empty()) verdicts.emplace_back("there is no device to check");
  print(fmt::format("{}: {}", verdict_text(report.passes(), report.passes() ? "PASS" : "FAIL"),
                    fmt::join(verdicts, ", ")));
  for (const auto& [plugin, reason] : report.absent) {
    print(printable(fmt::format("Not checked: {} gave no device: {}", plugin, reason)));
  }
}

int conform(const Arguments& arguments) {
  Report report{.selection = read_selection(arguments), .plugin_files = arguments.all("plugin")};
  std::vector<Subject> subjects;
  for (const auto& [device, options] :
       open_devices(choose_devices(arguments, report.absent), arguments.pairs("option"))) {
    subjects.push_back({device, options});
  }
  {
    Progress progress;
    report.devices = run_suite(subjects, report.selection,
                               [&](size_t done, size_t total, const std::string& name) {
                                 progress.show(done, total, name);
                               });
  }
  if (arguments.has("json")) {
    print_json(to_json(report));
  } else {
    print_report(report);
  }
  return report.passes() ? 0 : check_failed;
}

}  // namespace

Command conform_command() {
  return {"conform",
          "",
          "Check devices against the oracle, bit for bit.",
          "isobit conform --device cpu --device cuda --filter 'matmul/f32/*'",
          {{"device", "D", "every device by default, or with --plugin that file's", true},
           option_flag,
           {"mode", "M", "exact or fast; both by default"},
           {"level", "L", "quick (the default) or full"},
           {"filter", "GLOB", "run the cases whose names, OP/DTYPE/MODE/LABEL, match"},
           {"seed", "N", "of the inputs; 0 by default"},
           {"require", "GLOB", "fail the matching cases if they are unsupported", true},
           {"max-ulp", "N", "a limit of your own in fast mode"},
           {"in-process", nullptr, "start no child process, as under a debugger or an emulator"}},
          conform};
}

}  // namespace isobit::tool
