// Comparing an output with the oracle's.
#pragma once

#include <optional>

#include "conformance/oracle/oracle.hpp"
#include "conformance/outcome.hpp"

namespace isobit::conformance {

// The user's `ulp_limit` and the plugin's `declared` bound bind in fast mode only. The latter needs
// an answer with Detail::terms.
Outcome judge(const Array& output, const Answer& answer, isobit_mode mode,
              std::optional<uint64_t> ulp_limit, const std::optional<isobit_bound>& declared = {});

// For an op of several outputs, which must be exact. The digest is that of their digests.
Outcome judge_several(const Arrays& outputs, const Answer& answer, const char* const* names);

}  // namespace isobit::conformance
