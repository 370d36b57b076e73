// What the program prints.
#pragma once

#include "checkpoint.hpp"
#include "command_line.hpp"

namespace vit {

struct Outcome {
  std::string device;
  std::string hardware;
  // On the CPU. Without them, `failure` says why.
  std::optional<isobit::Tensor> logits{};
  double seconds = 0;
  std::string failure{};
};

void print_report(const Request& request, const Checkpoint& checkpoint,
                  const std::vector<Outcome>& outcomes);

// Whether all the devices that ran gave the same logits.
bool all_agree(const std::vector<Outcome>& outcomes);

// With control characters replaced, since a label or a file's name may hold any.
std::string printable(std::string_view text);

}  // namespace vit
