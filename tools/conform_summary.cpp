#include "tools/conform_summary.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <set>

#include "conformance/reports/text.hpp"
#include "tools/terminal.hpp"

namespace isobit::tool {
namespace {

using namespace conformance;

// The ops that have one of these dtypes.
void print_columns(const Coverage& grid, const std::vector<Dtype>& dtypes) {
  std::vector<std::vector<std::string>> rows{{""}};
  for (const Dtype dtype : dtypes) rows[0].push_back(dtype_name(dtype));
  for (const std::string& op : grid.ops) {
    std::vector<std::string> row{"  " + op};
    for (const Dtype dtype : dtypes) {
      const auto cell = grid.cells.find({op, dtype});
      row.push_back(cell == grid.cells.end() ? "" : cell->second.brief());
    }
    if (std::ranges::count(row, "") < std::ssize(dtypes)) rows.push_back(row);
  }
  print_table(rows);
}

// Takes out the ops and dtypes of which the device refused every case, and returns their names.
std::vector<std::string> take_unsupported(Coverage& grid) {
  std::set<std::string> ops;
  std::set<Dtype> dtypes;
  for (const auto& [key, tally] : grid.cells) {
    if (tally.count(Status::unsupported) == tally.total()) continue;
    ops.insert(key.first);
    dtypes.insert(key.second);
  }
  std::vector<std::string> names;
  std::erase_if(grid.ops, [&](const std::string& op) {
    if (!ops.contains(op)) names.push_back(op);
    return !ops.contains(op);
  });
  std::erase_if(grid.dtypes, [&](Dtype dtype) {
    if (!dtypes.contains(dtype)) names.push_back(dtype_name(dtype));
    return !dtypes.contains(dtype);
  });
  std::erase_if(grid.cells, [&](const auto& cell) { return !ops.contains(cell.first.first); });
  return names;
}

void print_unsupported(const std::vector<std::string>& names) {
  constexpr size_t room = 88;
  std::string line = "  unsupported throughout:";
  for (const std::string& name : names) {
    if (line.size() + name.size() > room) print(std::exchange(line, "   "));
    line += " " + name;
  }
  if (!names.empty()) print(line);
}

void print_grid(const Coverage& grid) {
  constexpr size_t room = 68;
  std::vector<Dtype> columns;
  size_t used = 0;
  for (const Dtype dtype : grid.dtypes) {
    size_t width = dtype_name(dtype).size();
    for (const auto& [key, tally] : grid.cells) {
      if (key.second == dtype) width = std::max(width, tally.brief().size());
    }
    if (used + width > room) {
      print_columns(grid, std::exchange(columns, {}));
      used = 0;
    }
    columns.push_back(dtype);
    used += width + 2;
  }
  if (!columns.empty()) print_columns(grid, columns);
}

// The first of each op and dtype come first, so that one fault does not hide another.
void print_failures(const Report& report, const DeviceResult& device) {
  std::map<std::pair<std::string, Dtype>, int> seen;
  std::vector<std::pair<int, size_t>> failures;
  for (size_t index = 0; index < report.cases.size(); ++index) {
    const Case& test = report.cases[index];
    if (device.outcomes[index].status == Status::failed)
      failures.emplace_back(seen[{test.op, test.dtype()}]++, index);
  }
  std::ranges::sort(failures);
  const size_t shown = std::min<size_t>(failures.size(), device.subject.problem.empty() ? 10 : 1);
  for (const auto& [rank, index] : std::span(failures).first(shown)) {
    print(fmt::format("  {} {}: {}", verdict_text(false, "FAILED"), report.cases[index].name(),
                      plain_text(device.outcomes[index].message)));
    for (const auto& [label, value] : report.failure_facts(device, index))
      print(fmt::format("    {:9} {}", label, plain_text(value)));
  }
  if (failures.size() > shown)
    print(fmt::format("  ... and {} more, which --json and --html list", failures.size() - shown));
}

void print_device(const Report& report, const DeviceResult& device) {
  print(plain_text(device.heading()));
  Coverage grid = report.grid(device);
  const std::vector<std::string> unsupported = take_unsupported(grid);
  print_grid(grid);
  print_unsupported(unsupported);
  for (const auto& [key, tally] : grid.cells) {
    if (tally.declaration) {
      print(plain_text(fmt::format("  declared {}/{}: {}", key.first, dtype_name(key.second),
                                   declaration_text(*tally.declaration))));
    }
  }
  print_failures(report, device);
  std::map<std::string, int> skips;
  for (const Outcome& outcome : device.outcomes) {
    if (outcome.status == Status::skipped) ++skips[outcome.message];
  }
  for (const auto& [reason, count] : skips)
    print(fmt::format("  {} skipped: {}", count, plain_text(reason)));
  if (const std::string note = device.threads_note(); !note.empty()) print("  threads: " + note);
  print(fmt::format("  {}; digest {}\n", device.tally().counts_text(), report.digest(device)));
}

}  // namespace

void print_summary(const Report& report) {
  std::vector<std::string> verdicts;
  for (const DeviceResult& device : report.devices) {
    print_device(report, device);
    verdicts.push_back(plain_text(device.subject.facts.id) + " " + device.verdict());
  }
  if (verdicts.empty()) verdicts.emplace_back("there is no device to check");
  print(fmt::format("{}: {}", verdict_text(report.passes(), report.passes() ? "PASS" : "FAIL"),
                    fmt::join(verdicts, ", ")));
  for (const std::string& caveat : report.caveats()) print(plain_text(caveat));
}

}  // namespace isobit::tool
