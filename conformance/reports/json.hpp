// The report as JSON, and the comparison of two such files.
#pragma once

#include "conformance/outcome_json.hpp"
#include "conformance/reports/report.hpp"

namespace isobit::conformance {

Json json_document(const Report& report);

struct Disagreement {
  std::string name;
  std::vector<std::pair<std::string, std::string>> digests;  // By device.
};

struct ReportComparison {
  int64_t shared = 0;  // Exact cases that both reports ran.
  int64_t not_shared = 0;
  std::vector<Disagreement> differing;
};

// Sets every device's exact cases beside every other's. Throws if a file is no report, or if the
// two share no case.
ReportComparison compare_reports(const std::string& first_path, const std::string& second_path);

}  // namespace isobit::conformance
