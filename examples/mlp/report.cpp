#include "report.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <isobit/isobit.hpp>
#include <nlohmann/json.hpp>

namespace mlp {
namespace {

double accuracy_of(const Report& report, const Outcome& outcome) {
  return static_cast<double>(outcome.correct) / report.images;
}

}  // namespace

bool Report::all_agree() const {
  return std::ranges::all_of(
      outcomes, [&](const Outcome& outcome) { return outcome.digest == outcomes.front().digest; });
}

void print_table(const Report& report) {
  fmt::print("Trained for {} steps in {:.1f} s, and classified {} test images.\n\n", report.steps,
             report.training_seconds, report.images);
  size_t widest = 6;
  for (const Outcome& outcome : report.outcomes) widest = std::max(widest, outcome.device.size());
  const auto print_row = [&](std::string_view device, const auto&... cells) {
    fmt::print("{:{}}  {:>8}  {:>12}  {:>10}  {}\n", device, widest, cells...);
  };
  print_row("DEVICE", "ACCURACY", "CYCLES", "TIME", "DIGEST");
  for (const Outcome& outcome : report.outcomes) {
    print_row(outcome.device, fmt::format("{:.2f}%", 100 * accuracy_of(report, outcome)),
              outcome.cycles ? std::to_string(*outcome.cycles) : "-",
              fmt::format("{:.1f} ms", 1e3 * outcome.seconds), isobit::digest_text(outcome.digest));
  }
  if (!report.all_agree()) {
    fmt::print("\nThe digests differ.\n");
  } else if (report.outcomes.size() > 1) {
    fmt::print("\n{} devices gave the same bits.\n", report.outcomes.size());
  }
}

void print_json(const Report& report) {
  using Json = nlohmann::ordered_json;
  Json document{{"steps", report.steps},
                {"training_seconds", report.training_seconds},
                {"images", report.images},
                {"agree", report.all_agree()}};
  if (report.all_agree()) {
    document["accuracy"] = accuracy_of(report, report.outcomes.front());
    document["digest"] = isobit::digest_text(report.outcomes.front().digest);
  }
  for (const Outcome& outcome : report.outcomes) {
    Json row{{"device", outcome.device},
             {"hardware", outcome.hardware},
             {"accuracy", accuracy_of(report, outcome)},
             {"digest", isobit::digest_text(outcome.digest)},
             {"seconds", outcome.seconds}};
    if (outcome.cycles) row["cycles"] = *outcome.cycles;
    document["devices"].push_back(row);
  }
  fmt::print("{}\n", document.dump(2, ' ', true, Json::error_handler_t::replace));
}

}  // namespace mlp
