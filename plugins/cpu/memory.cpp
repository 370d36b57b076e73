#include "plugins/cpu/memory.hpp"

#include <sys/mman.h>

#include <algorithm>
#include <cstdlib>
#include <cstring>
#include <fstream>
#include <isobit/cpp/error.hpp>
#include <limits>
#include <string>

#include "plugins/cpu/context.hpp"

namespace isobit::cpu {
namespace {

constexpr uint64_t huge_page = uint64_t{2} << 20;
constexpr uint64_t checked_from_bytes = uint64_t{256} << 20;

// Linux grants more than it has, and kills the process when the pages are touched.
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

isobit_plugin_memory* MemoryDevice::allocate(uint64_t bytes) {
  const auto fail = [&](const std::string& reason) {
    return Error(ISOBIT_OUT_OF_MEMORY,
                 "cannot allocate " + std::to_string(bytes) + " bytes: " + reason);
  };
  if (bytes >= checked_from_bytes) {
    const uint64_t available = available_bytes();
    if (bytes > available)
      throw fail("out of memory, with " + std::to_string(available) + " available");
  }
  // With small pages, a walk down a matrix's column would miss the TLB on every row.
  const bool huge = bytes >= huge_page;
  void* memory = nullptr;
  if (posix_memalign(&memory, huge ? huge_page : 256, bytes) != 0) throw fail("out of memory");
  if (huge) madvise(memory, bytes, MADV_HUGEPAGE);
  return static_cast<isobit_plugin_memory*>(memory);
}

void MemoryDevice::release(isobit_plugin_memory* memory) noexcept { std::free(memory); }

void MemoryDevice::write(isobit_binding target, std::span<const std::byte> source) {
  std::memcpy(address_of(target), source.data(), source.size());
}

void MemoryDevice::read(isobit_binding source, std::span<std::byte> target) {
  std::memcpy(target.data(), address_of(source), target.size());
}

}  // namespace isobit::cpu
