#include <fmt/format.h>

#include <cerrno>
#include <filesystem>
#include <fstream>
#include <map>
#include <nlohmann/json.hpp>

#include "conformance/reports/json.hpp"

namespace isobit::conformance {
namespace {

// For each exact case that ran, its digest on each device.
using Digests = std::map<std::string, std::vector<std::pair<std::string, std::string>>>;

struct StoredReport {
  uint64_t seed;
  Digests digests;
};

StoredReport read_report(const std::string& path) {
  const auto refuse = [&](const std::string& reason) {
    return Error(ISOBIT_INVALID_ARGUMENT, path + ": " + reason);
  };
  std::error_code failure;
  if (!std::filesystem::is_regular_file(path, failure))
    throw refuse(failure ? failure.message() : "not a regular file");
  std::ifstream file(path);
  if (!file) throw refuse("cannot open: " + std::generic_category().message(errno));
  try {
    const nlohmann::json report = nlohmann::json::parse(file);
    const auto format = report.at("format").get<int64_t>();
    if (format > report_format) {
      throw refuse(
          fmt::format("its format is {}, but this release reads up to {}", format, report_format));
    }
    StoredReport stored{report.at("seed").get<uint64_t>(), {}};
    for (const nlohmann::json& device : report.at("devices")) {
      const std::string source = path + " " + device.at("id").get<std::string>();
      for (const nlohmann::json& test : device.at("cases")) {
        const nlohmann::json& digest = test.at("digest");
        if (test.at("mode") != "exact" ||
            (digest.is_null() && test.value("status", "") != "failed"))
          continue;
        stored.digests[test.at("name").get<std::string>()].emplace_back(
            source, digest.is_null() ? "failed" : digest.get<std::string>());
      }
    }
    return stored;
  } catch (const nlohmann::json::exception& error) {
    throw refuse(std::string("not a report from `isobit conform --json`: ") + error.what());
  }
}

}  // namespace

ReportComparison compare_reports(const std::string& first_path, const std::string& second_path) {
  StoredReport first = read_report(first_path);
  const StoredReport second = read_report(second_path);
  if (first.seed != second.seed) {
    throw Error(ISOBIT_INVALID_ARGUMENT,
                fmt::format("the reports share no case: their seeds are {} and {}", first.seed,
                            second.seed));
  }
  ReportComparison comparison;
  for (const auto& [name, digests] : second.digests) {
    auto& all = first.digests[name];
    if (!all.empty()) ++comparison.shared;
    all.insert(all.end(), digests.begin(), digests.end());
  }
  if (comparison.shared == 0)
    throw Error(ISOBIT_INVALID_ARGUMENT, "the reports share no exact case");
  comparison.not_shared = std::ssize(first.digests) - comparison.shared;
  for (const auto& [name, digests] : first.digests) {
    const auto differ = [](const auto& a, const auto& b) { return a.second != b.second; };
    if (std::ranges::adjacent_find(digests, differ) != digests.end())
      comparison.differing.push_back({name, digests});
  }
  return comparison;
}

}  // namespace isobit::conformance
