#include "conformance/outcome_json.hpp"

#include <isobit/cpp/tensor.hpp>
#include <nlohmann/json.hpp>

namespace isobit::conformance {

void to_json(Json& json, const Outcome& outcome) {
  json["status"] = status_name(outcome.status);
  json["digest"] = outcome.digest ? Json(digest_text(*outcome.digest)) : Json();
  json["max_ulp"] = outcome.max_ulp ? Json(*outcome.max_ulp) : Json();
  if (!outcome.histogram.empty()) json["ulp_histogram"] = outcome.histogram;
  if (!outcome.message.empty()) json["message"] = outcome.message;
  if (outcome.least_tasks) json["least_tasks"] = *outcome.least_tasks;
  if (const auto& wrong = outcome.mismatch) {
    json["mismatch"] = {{"index", wrong->index},   {"expected", wrong->expected},
                        {"actual", wrong->actual}, {"ulp", wrong->ulp},
                        {"inputs", wrong->inputs}, {"input_count", wrong->input_count}};
    if (wrong->output) json["mismatch"]["output"] = *wrong->output;
  }
  if (const auto& declared = outcome.declaration) {
    json["declaration"] = {{"accumulator", declared->accumulator},
                           {"flushes_subnormals", declared->flushes_subnormals},
                           {"ulp_limit", declared->ulp_limit},
                           {"measured_ulp", declared->measured_ulp}};
  }
}

void from_json(const Json& json, Outcome& outcome) {
  const auto status = std::ranges::find(status_names, json.at("status").get<std::string>());
  if (status == status_names.end()) throw std::invalid_argument("unknown status");
  outcome = {.status = static_cast<Status>(status - status_names.begin()),
             .message = json.value("message", ""),
             .histogram = json.value("ulp_histogram", Histogram())};
  if (!json.at("digest").is_null())
    outcome.digest = std::stoull(json.at("digest").get<std::string>(), nullptr, 16);
  if (!json.at("max_ulp").is_null()) outcome.max_ulp = json.at("max_ulp").get<uint64_t>();
  if (json.contains("least_tasks")) outcome.least_tasks = json.at("least_tasks").get<uint64_t>();
  if (json.contains("mismatch")) {
    const Json& wrong = json.at("mismatch");
    outcome.mismatch = {wrong.at("index"), wrong.at("expected"), wrong.at("actual"),
                        wrong.at("ulp"),   wrong.at("inputs"),   wrong.at("input_count")};
    if (wrong.contains("output")) outcome.mismatch->output = wrong.at("output").get<size_t>();
  }
  if (json.contains("declaration")) {
    const Json& declared = json.at("declaration");
    outcome.declaration = {declared.at("accumulator"), declared.at("flushes_subnormals"),
                           declared.at("ulp_limit"), declared.at("measured_ulp")};
  }
}

}  // namespace isobit::conformance
