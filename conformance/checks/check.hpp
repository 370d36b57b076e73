// Running one case on one device.
#pragma once

#include <functional>
#include <optional>

#include "conformance/cases/cases.hpp"
#include "conformance/outcome.hpp"

namespace isobit::conformance {

class Monitor;

// Gives the case's answer. It is not asked where the device lacks the op.
using Oracle = std::function<Answer(Detail)>;

Outcome check_case(Monitor& monitor, const Case& test, uint64_t seed,
                   std::optional<uint64_t> ulp_limit, const Oracle& oracle);

}  // namespace isobit::conformance
