// What the user asks for.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace mlp {

struct Request {
  std::vector<std::string> devices;
  std::string data = "/usr/share/datasets/fashion-mnist";
  std::optional<int64_t> count;
  int64_t steps = 600;
  uint32_t threads = 0;
  std::string model_path;
  bool json = false;
};

inline constexpr int64_t default_count = 1000;

// Nothing, if it has printed the help.
std::optional<Request> parse_command_line(int count, char** words);

}  // namespace mlp
