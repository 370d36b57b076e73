// What the program prints.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace mlp {

struct Outcome {
  std::string device;
  std::string hardware;
  int64_t correct;
  uint64_t digest;  // Of the logits.
  std::optional<uint64_t> cycles;
  double seconds;
};

struct Report {
  int64_t steps;
  double training_seconds;
  int64_t images;
  std::vector<Outcome> outcomes{};

  [[nodiscard]] bool all_agree() const;
};

void print_table(const Report& report);
void print_json(const Report& report);

}  // namespace mlp
