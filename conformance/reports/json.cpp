#include "conformance/reports/json.hpp"

#include <isobit/library.h>

#include <nlohmann/json.hpp>

namespace isobit::conformance {
namespace {

Json object_of(const Facts& facts) {
  Json object = Json::object();
  for (const auto& [key, value] : facts) object[key] = value;
  return object;
}

Json device_json(const Report& report, const DeviceResult& device) {
  const Subject& subject = device.subject;
  const PluginFacts& plugin = subject.facts.plugin;
  Json entry = object_of({{"id", subject.facts.id},
                          {"name", subject.facts.name},
                          {"vendor", subject.facts.vendor},
                          {"type", subject.facts.type},
                          {"driver", subject.facts.driver}});
  entry["options"] = subject.options;
  entry["plugin"] = object_of({{"name", plugin.name},
                               {"version", plugin.version},
                               {"path", plugin.path},
                               {"digest", subject.plugin_digest}});
  entry["libraries"] = subject.libraries;
  entry["threads"] = device.threads_note();
  const Tally tally = device.tally();
  for (size_t status = 0; status < status_names.size(); ++status)
    entry[status_names.at(status)] = tally.counts.at(status);
  entry["digest"] = report.digest(device);
  Json& cases = entry["cases"];
  for (size_t index = 0; index < report.cases.size(); ++index) {
    const Case& test = report.cases[index];
    Json& added =
        cases.emplace_back(object_of({{"name", test.name()}, {"mode", mode_name(test.mode)}}));
    to_json(added, device.outcomes[index]);
    added["reproduce"] = report.reproduce(device, test);
  }
  return entry;
}

}  // namespace

Json json_document(const Report& report) {
  const Selection& selection = report.selection;
  Json document{{"format", report_format},
                {"version", isobit_version()},
                {"verdict", report.passes() ? "pass" : "fail"},
                {"level", level_name(selection.level)},
                {"seed", selection.seed},
                {"mode", selection.mode ? Json(mode_name(*selection.mode)) : Json()},
                {"filter", selection.filter},
                {"require", selection.required},
                {"max_ulp", selection.ulp_limit ? Json(*selection.ulp_limit) : Json()},
                {"shard", selection.shard},
                {"shards", selection.shards},
                {"resumed", report.resumed},
                {"in_process", report.setup.in_process},
                {"started", report.started_text()},
                {"seconds", report.seconds},
                {"machine", object_of(machine_facts())},
                {"libraries", object_of(library_facts())},
                {"no_device", Json::array()},
                {"devices", Json::array()}};
  for (const auto& [plugin, reason] : report.absent)
    document["no_device"].push_back(object_of({{"plugin", plugin}, {"reason", reason}}));
  for (const DeviceResult& device : report.devices)
    document["devices"].push_back(device_json(report, device));
  return document;
}

}  // namespace isobit::conformance
