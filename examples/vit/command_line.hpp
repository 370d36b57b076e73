// What the user asked for.
#pragma once

#include <optional>

#include "network.hpp"

namespace vit {

struct Request {
  std::vector<std::string> images;
  std::string model = "google/vit-base-patch16-224";
  std::optional<Architecture> seeded;
  int64_t seeded_images = 1;
  std::string device = "cpu";
  isobit::Options options;
  bool all_devices = false;
  Execution execution;
  int64_t batch = 64;
  int64_t top = 5;
  std::string pixels_path;
  std::string logits_path;
  bool json = false;
};

// Prints the help, and returns nothing, if that is asked for.
std::optional<Request> parse_command_line(int count, char** words);

}  // namespace vit
