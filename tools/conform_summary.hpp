// A conformance report in the terminal.
#pragma once

#include "conformance/reports/report.hpp"

namespace isobit::tool {

void print_summary(const conformance::Report& report);

}  // namespace isobit::tool
