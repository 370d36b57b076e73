#include "report.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <nlohmann/json.hpp>
#include <numeric>
#include <set>

namespace vit {
namespace {

struct Guess {
  int64_t index;
  std::string label;
  float probability;
  float logit;
};

struct Classified {
  std::string image;
  std::string digest;
  std::vector<Guess> top{};
};

std::string digest_of(const isobit::Tensor& tensor) { return isobit::digest_text(tensor.digest()); }

std::vector<Classified> rank_classes(const Request& request, const Checkpoint& checkpoint,
                                     const isobit::Tensor& all_logits) {
  std::vector<Classified> images;
  for (int64_t image = 0; image < all_logits.shape().front(); ++image) {
    const isobit::Tensor row = all_logits.narrow(0, image, 1);
    const std::vector<float> logits = row.to_vector<float>();
    const std::vector<float> probabilities = softmax(row).to_vector<float>();
    std::vector<int64_t> order(logits.size());
    std::iota(order.begin(), order.end(), 0);
    // A tie goes to the lower class, with any standard library.
    std::ranges::stable_sort(order, std::greater(), [&](int64_t index) { return logits[index]; });
    order.resize(std::min(std::ssize(order), request.top));
    images.push_back(
        {request.images.empty() ? fmt::format("random image {}", image) : request.images[image],
         digest_of(row)});
    for (const int64_t at : order)
      images.back().top.push_back({at, checkpoint.label(at), probabilities[at], logits[at]});
  }
  return images;
}

const char* mode_name(const Request& request) {
  return request.execution.mode == ISOBIT_EXACT ? "exact" : "fast";
}

nlohmann::json outcome_json(const Request& request, const Checkpoint& checkpoint,
                            const Outcome& outcome) {
  nlohmann::json result{{"device", outcome.device},
                        {"hardware", outcome.hardware},
                        {"dtype", isobit::dtype_name(request.execution.dtype)},
                        {"mode", mode_name(request)}};
  if (!outcome.logits) {
    result["failure"] = outcome.failure;
    return result;
  }
  result["digest"] = digest_of(*outcome.logits);
  result["seconds"] = outcome.seconds;
  for (const auto& [image, digest, top] : rank_classes(request, checkpoint, *outcome.logits)) {
    nlohmann::json entry{{"image", image}, {"digest", digest}};
    for (const auto& [index, label, probability, logit] : top) {
      entry["top"].push_back(
          {{"class", index}, {"label", label}, {"probability", probability}, {"logit", logit}});
    }
    result["images"].push_back(entry);
  }
  return result;
}

void print_json(const Request& request, const Checkpoint& checkpoint,
                const std::vector<Outcome>& outcomes) {
  nlohmann::json document;
  for (const Outcome& outcome : outcomes)
    document["devices"].push_back(outcome_json(request, checkpoint, outcome));
  document["agree"] = all_agree(outcomes);
  const nlohmann::json& shown = request.all_devices ? document : document["devices"].front();
  fmt::print("{}\n", shown.dump(2, ' ', true, nlohmann::json::error_handler_t::replace));
}

std::string guess_text(const Guess& guess) {
  return fmt::format("{:7.3f}%  {}", 100 * guess.probability, printable(guess.label));
}

void print_images(const Request& request, const Checkpoint& checkpoint, const Outcome& outcome) {
  for (const auto& [image, digest, top] : rank_classes(request, checkpoint, *outcome.logits)) {
    fmt::print("{}\n", printable(image));
    for (const Guess& guess : top) fmt::print("  {}\n", guess_text(guess));
    fmt::print("  digest {}\n\n", digest);
  }
  fmt::print("{} ({}), {} {}, {:.1f} ms; digest of all logits {}\n", outcome.device,
             printable(outcome.hardware), mode_name(request),
             isobit::dtype_name(request.execution.dtype), 1e3 * outcome.seconds,
             digest_of(*outcome.logits));
}

void print_devices(const Request& request, const Checkpoint& checkpoint,
                   const std::vector<Outcome>& outcomes) {
  size_t widest = 12;
  for (const Outcome& outcome : outcomes) widest = std::max(widest, outcome.device.size());
  const auto print_row = [&](std::string_view device, const auto&... cells) {
    fmt::print("{:{}}  {:34.32}{:18}{:>12}  {}\n", device, widest, cells...);
  };
  print_row("DEVICE", "HARDWARE", "DIGEST", "TIME", "TOP LABEL OF THE FIRST IMAGE");
  int64_t count = 0;
  for (const auto& [device, hardware, logits, seconds, failure] : outcomes) {
    if (!logits) {
      print_row(device, printable(hardware), "-", "-", printable(failure));
      continue;
    }
    ++count;
    print_row(device, printable(hardware), digest_of(*logits),
              fmt::format("{:.1f} ms", 1e3 * seconds),
              guess_text(rank_classes(request, checkpoint, *logits).front().top.front()));
  }
  if (!all_agree(outcomes)) {
    fmt::print("\nThe digests differ{}.\n",
               request.execution.mode == ISOBIT_FAST ? ", as fast mode allows" : "");
  } else if (count > 1) {
    fmt::print("\n{} devices gave the same bits.\n", count);
  }
}

}  // namespace

void print_report(const Request& request, const Checkpoint& checkpoint,
                  const std::vector<Outcome>& outcomes) {
  if (request.json) return print_json(request, checkpoint, outcomes);
  if (request.all_devices) return print_devices(request, checkpoint, outcomes);
  print_images(request, checkpoint, outcomes.front());
}

bool all_agree(const std::vector<Outcome>& outcomes) {
  std::set<uint64_t> digests;
  for (const Outcome& outcome : outcomes) {
    if (outcome.logits) digests.insert(outcome.logits->digest());
  }
  return digests.size() <= 1;
}

std::string printable(std::string_view text) {
  std::string result;
  for (const unsigned char byte : text) {
    // In UTF-8, the controls from U+0080 to U+009F take two bytes.
    const bool ends_control = result.ends_with('\xC2') && byte >= 0x80 && byte < 0xA0;
    if (ends_control) result.pop_back();
    result += ends_control || byte < ' ' || byte == 0x7F ? '?' : static_cast<char>(byte);
  }
  return result;
}

}  // namespace vit
