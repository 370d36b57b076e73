#include "plugins/common/host_memory.hpp"

#include <algorithm>
#include <fstream>
#include <isobit/cpp/error.hpp>
#include <limits>
#include <string>

namespace isobit::plugin {
namespace {

constexpr uint64_t checked_from_bytes = uint64_t{256} << 20;

uint64_t available_bytes() {
  uint64_t available = 0;
  std::ifstream statistics("/proc/meminfo");
  for (std::string key; statistics >> key;) {
    uint64_t kibibytes = 0;
    if ((key == "MemAvailable:" || key == "SwapFree:") && statistics >> kibibytes) {
      available += kibibytes * 1024;
    }
  }
  if (available == 0) available = std::numeric_limits<uint64_t>::max();
  uint64_t container_limit = 0;
  if (std::ifstream("/sys/fs/cgroup/memory.max") >> container_limit) {
    available = std::min(available, container_limit);
  }
  return available;
}

}  // namespace

void require_host_memory(uint64_t bytes) {
  if (bytes < checked_from_bytes) return;
  const uint64_t available = available_bytes();
  if (bytes <= available) return;
  throw Error(ISOBIT_OUT_OF_MEMORY, "cannot allocate " + std::to_string(bytes) +
                                        " bytes: out of memory, with " + std::to_string(available) +
                                        " available");
}

}  // namespace isobit::plugin
