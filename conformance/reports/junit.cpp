#include <fmt/format.h>

#include "conformance/reports/report.hpp"
#include "conformance/reports/text.hpp"

namespace isobit::conformance {
namespace {

struct Suite {
  std::string body;
  int64_t tests = 0;
  int64_t failures = 0;
  int64_t skipped = 0;

  // `element` is "failure", "skipped", or empty for a pass.
  void add(const std::string& group, const std::string& name, std::string_view element,
           const std::string& message, const Facts& details = {}) {
    ++tests;
    failures += element == "failure" ? 1 : 0;
    skipped += element == "skipped" ? 1 : 0;
    body += fmt::format(R"(  <testcase classname="{}" name="{}")", markup_text(group),
                        markup_text(name));
    if (element.empty()) {
      body += "/>\n";
      return;
    }
    body += fmt::format(R"(><{} message="{}">)", element, markup_text(message));
    for (const auto& [label, value] : details)
      body += fmt::format("{}: {}\n", label, markup_text(value));
    body += fmt::format("</{}></testcase>\n", element);
  }

  [[nodiscard]] std::string text(const std::string& name) const {
    return fmt::format(
        "<testsuite name=\"{}\" tests=\"{}\" failures=\"{}\" errors=\"0\" "
        "skipped=\"{}\">\n{}</testsuite>\n",
        markup_text(name), tests, failures, skipped, body);
  }
};

std::string device_suite(const Report& report, const DeviceResult& device) {
  const DeviceFacts& facts = device.subject.facts;
  Suite suite{"  <properties>\n"};
  for (const auto& [name, value] : Facts{{"device", device.heading()},
                                         {"plugin", facts.plugin.path},
                                         {"plugin_digest", device.subject.plugin_digest},
                                         {"level", level_name(report.selection.level)},
                                         {"seed", std::to_string(report.selection.seed)},
                                         {"digest", report.digest(device)}}) {
    suite.body +=
        fmt::format("    <property name=\"{}\" value=\"{}\"/>\n", name, markup_text(value));
  }
  suite.body += "  </properties>\n";
  for (size_t test = 0; test < report.cases.size(); ++test) {
    const Outcome& outcome = device.outcomes[test];
    const std::string name = report.cases[test].name();
    if (outcome.status == Status::failed) {
      suite.add(facts.id, name, "failure", outcome.message, report.failure_facts(device, test));
      continue;
    }
    // JUnit has no other way to say that something is not a pass.
    const bool declared = outcome.status == Status::declared && outcome.declaration;
    suite.add(facts.id, name, outcome.status == Status::passed ? "" : "skipped",
              fmt::format("{}: {}", status_name(outcome.status),
                          declared ? declaration_text(*outcome.declaration) : outcome.message));
  }
  if (!device.tally().conforms() && suite.failures == 0 && !report.excuses(device))
    suite.add(facts.id, "something is checked", "failure", "the device ran no case");
  return suite.text(facts.id);
}

}  // namespace

std::string junit_document(const Report& report) {
  std::string text =
      "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites name=\"isobit conform\">\n";
  for (const DeviceResult& device : report.devices) text += device_suite(report, device);
  Suite unchecked;
  for (const auto& [plugin, reason] : report.absent)
    unchecked.add(plugin, "gives a device", "skipped", reason);
  if (report.devices.empty())
    unchecked.add("isobit", "something is checked", "failure", "there is no device to check");
  if (unchecked.tests > 0) text += unchecked.text("not checked");
  return text + "</testsuites>\n";
}

}  // namespace isobit::conformance
