// An outcome as the fields of a case in the JSON report.
#pragma once

#include <nlohmann/json_fwd.hpp>

#include "conformance/outcome.hpp"

namespace isobit::conformance {

using Json = nlohmann::ordered_json;

void to_json(Json& json, const Outcome& outcome);
void from_json(const Json& json, Outcome& outcome);

}  // namespace isobit::conformance
