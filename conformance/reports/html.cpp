// One page with no script and no link to anything outside it.
#include <fmt/format.h>
#include <fmt/ranges.h>

#include "conformance/page_parts.hpp"
#include "conformance/reports/report.hpp"
#include "conformance/reports/text.hpp"

namespace isobit::conformance {
namespace {

std::string element(const char* tag, std::string_view text) {
  return fmt::format("<{0}>{1}</{0}>\n", tag, markup_text(text));
}

std::string facts_list(const Facts& facts) {
  std::string html = "<dl>\n";
  for (const auto& [label, value] : facts) {
    if (!value.empty()) html += element("dt", label) + element("dd", value);
  }
  return html + "</dl>\n";
}

std::string folded(const std::string& summary, const std::string& html) {
  return "<details>" + element("summary", summary) + html + "</details>\n";
}

std::string grid_table(const Coverage& grid) {
  std::string html = "<div class=wide><table>\n<tr><td></td>";
  for (const Dtype dtype : grid.dtypes) html += element("th", dtype_name(dtype));
  for (const std::string& op : grid.ops) {
    html += "</tr>\n<tr>" + element("th", op);
    for (const Dtype dtype : grid.dtypes) {
      const auto cell = grid.cells.find({op, dtype});
      html += cell == grid.cells.end()
                  ? "<td></td>"
                  : fmt::format(R"(<td class={} title="{}">{}</td>)",
                                status_name(cell->second.status()), cell->second.counts_text(),
                                cell->second.brief());
    }
  }
  return html + "</tr>\n</table></div>\n";
}

std::string bin_label(size_t bin) {
  if (bin < 2) return std::to_string(bin);
  return bin < 11 ? fmt::format("{}–{}", 1 << (bin - 1), (1 << bin) - 1)
                  : fmt::format("&lt; 2<sup>{}</sup>", bin);
}

std::string histogram_figure(const std::string& title, const Tally& tally) {
  const auto most = static_cast<double>(std::ranges::max(tally.histogram));
  std::string html = fmt::format("<figure><figcaption><b>{}</b> at most {} ULP</figcaption>\n",
                                 title, tally.max_ulp);
  for (size_t bin = 0; bin < tally.histogram.size(); ++bin) {
    const uint64_t count = tally.histogram[bin];
    if (count == 0) continue;
    html += fmt::format("<span>{}</span><i style=\"width:{:.0f}%\"></i><span>{}</span>\n",
                        bin_label(bin),
                        100 * std::log1p(static_cast<double>(count)) / std::log1p(most), count);
  }
  return html + "</figure>\n";
}

// One for each op and dtype that has an error, and one for all the rest of its mode.
std::string histograms(const Report& report, const DeviceResult& device) {
  std::string html;
  for (const isobit_mode mode : {ISOBIT_EXACT, ISOBIT_FAST}) {
    Tally rest{.histogram = {0}};
    const size_t before = html.size();
    for (const auto& [key, tally] : report.grid(device, mode).cells) {
      if (tally.max_ulp > 0) {
        html += histogram_figure(
            fmt::format("{}/{}/{}", key.first, dtype_name(key.second), mode_name(mode)), tally);
      } else if (!tally.histogram.empty()) {
        rest.histogram[0] += tally.histogram[0];
      }
    }
    if (rest.histogram[0] > 0)
      html += histogram_figure(
          fmt::format("{} {}", html.size() == before ? "all" : "other", mode_name(mode)), rest);
  }
  if (html.empty()) return html;
  return "<h3>Distance from the correctly rounded value</h3>\n<p>Outputs by their distance in ULP; "
         "bars are logarithmic. A sum that cancels can be many ULP off, and still inside "
         "<a href=#bounds>its bound</a>.</p>\n<div class=figures>\n" +
         html + "</div>\n";
}

std::string cases_not_passed(const Report& report, const DeviceResult& device) {
  constexpr int64_t most_unfolded = 5;
  int64_t failed = 0;
  std::string first;
  std::string more;
  std::map<std::string, std::string> reasons;
  for (size_t test = 0; test < report.cases.size(); ++test) {
    const Outcome& outcome = device.outcomes[test];
    const std::string name = report.cases[test].name();
    if (outcome.status == Status::failed) {
      (++failed > most_unfolded ? more : first) +=
          "<div class=failure>" + element("h4", name) + element("p", outcome.message) +
          facts_list(report.failure_facts(device, test)) + "</div>\n";
    } else if (!outcome.message.empty()) {
      reasons[fmt::format("{}: {}", status_name(outcome.status), outcome.message)] += name + " ";
    }
  }
  std::string html = failed == 0 ? "" : "<h3>Failures</h3>\n" + first;
  if (!more.empty()) html += folded(fmt::format("{} more", failed - most_unfolded), more);
  if (!reasons.empty()) html += "<h3>Not checked</h3>\n";
  for (const auto& [reason, names] : reasons) html += folded(reason, element("p", names));
  return html;
}

std::string device_section(const Report& report, const DeviceResult& device) {
  const Subject& subject = device.subject;
  const PluginFacts& plugin = subject.facts.plugin;
  const Coverage grid = report.grid(device);
  std::string html =
      element("h2", device.heading()) +
      facts_list({{"verdict", device.verdict()},
                  {"cases", device.tally().counts_text()},
                  {"digest", report.digest(device)},
                  {"vendor", subject.facts.vendor},
                  {"plugin", fmt::format("{} {}, {}", plugin.name, plugin.version, plugin.path)},
                  {"plugin digest", subject.plugin_digest},
                  {"threads", device.threads_note()}}) +
      grid_table(grid);
  Facts declared;
  for (const auto& [key, tally] : grid.cells) {
    if (tally.declaration)
      declared.emplace_back(key.first + "/" + dtype_name(key.second),
                            declaration_text(*tally.declaration));
  }
  if (!declared.empty()) html += "<h3>Declared bounds</h3>\n" + facts_list(declared);
  std::string libraries;
  for (const std::string& library : subject.libraries) libraries += element("li", library);
  return html + cases_not_passed(report, device) + histograms(report, device) +
         folded("Libraries loaded", "<ul>" + libraries + "</ul>");
}

}  // namespace

std::string html_document(const Report& report) {
  const char* verdict = report.passes() ? "PASS" : "FAIL";
  std::string html = fmt::format(
      "<!DOCTYPE html>\n<html lang=en>\n<meta charset=utf-8>\n"
      "<meta http-equiv=Content-Security-Policy content=\"default-src 'none'; style-src "
      "'unsafe-inline'\">\n"
      "<meta name=viewport content=\"width=device-width\">\n"
      "<title>isobit conformance: {0}</title>\n<style>\n{1}</style>\n"
      "<h1>isobit conformance <span class={2}>{0}</span></h1>\n<ul>\n",
      verdict, page_style, report.passes() ? "passed" : "failed");
  if (report.devices.empty()) html += element("li", "There is no device to check.");
  for (const DeviceResult& device : report.devices)
    html += element("li", fmt::format("{} {}.", device.subject.facts.id, device.verdict()));
  for (const std::string& caveat : report.caveats()) html += element("li", caveat);
  const Selection& selection = report.selection;
  html +=
      "</ul>\n<div class=figures>\n" +
      facts_list({{"level", level_name(selection.level)},
                  {"seed", std::to_string(selection.seed)},
                  {"required", fmt::format("{}", fmt::join(selection.required, " "))},
                  {"--max-ulp", selection.ulp_limit ? std::to_string(*selection.ulp_limit) : ""},
                  {"started", report.started_text()},
                  {"took", fmt::format("{:.1f} s", report.seconds)}}) +
      facts_list(machine_facts()) + facts_list(library_facts()) + "</div>\n";
  for (const DeviceResult& device : report.devices) html += device_section(report, device);
  return html + page_sections + "</html>\n";
}

}  // namespace isobit::conformance
