// Running the suite on some devices.
#pragma once

#include <functional>
#include <string>

#include "conformance/reports/report.hpp"

namespace isobit::conformance {

// Called before each case, by one thread at a time.
using ShowProgress = std::function<void(size_t done, size_t total, const std::string& name)>;

// Throws if no case is selected, or if something that the setup names is refused.
Report run_suite(const Selection& selection, const Setup& setup, const ShowProgress& progress);

}  // namespace isobit::conformance
