#include "plugins/cpu/memory.hpp"

#include <sys/mman.h>

#include <cstdlib>
#include <cstring>
#include <isobit/cpp/error.hpp>
#include <string>

#include "plugins/common/host_memory.hpp"
#include "plugins/cpu/context.hpp"

namespace isobit::cpu {
namespace {

constexpr uint64_t huge_page = uint64_t{2} << 20;

}  // namespace

OwnedMemory allocate_memory(uint64_t bytes) {
  plugin::require_host_memory(bytes);
  // With small pages, a walk down a matrix's column would miss the TLB on every row.
  const bool huge = bytes >= huge_page;
  void* memory = nullptr;
  if (posix_memalign(&memory, huge ? huge_page : 256, bytes) != 0) {
    throw Error(ISOBIT_OUT_OF_MEMORY,
                "cannot allocate " + std::to_string(bytes) + " bytes: out of memory");
  }
  if (huge) madvise(memory, bytes, MADV_HUGEPAGE);
  return OwnedMemory(static_cast<isobit_plugin_memory*>(memory));
}

void MemoryDevice::write(isobit_binding target, std::span<const std::byte> source) {
  std::memcpy(address_of(target), source.data(), source.size());
}

void MemoryDevice::read(isobit_binding source, std::span<std::byte> target) {
  std::memcpy(target.data(), address_of(source), target.size());
}

}  // namespace isobit::cpu
