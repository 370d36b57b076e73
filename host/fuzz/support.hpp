// What the libFuzzer targets share. scripts/fuzz.py builds them from the readers' sources alone.
#pragma once

#include <sys/mman.h>
#include <unistd.h>

#include <cstdlib>

#include "host/errors.hpp"
#include "host/files/formats.hpp"
#include "plugins/common/host_memory.hpp"

// A small machine, so that libFuzzer's limit catches any large allocation that was not asked for.
// NOLINTNEXTLINE(misc-definitions-in-headers): each program includes this once.
void isobit::plugin::require_host_memory(uint64_t bytes) {
  if (bytes > uint64_t{4} << 20) throw Error(ISOBIT_OUT_OF_MEMORY, "out of memory");
}

namespace isobit::host::fuzz {

inline void require(bool holds) {
  if (!holds) std::abort();
}

inline InputFile file_of(std::span<const std::byte> bytes) {
  const Descriptor memory(memfd_create("input", 0));
  require(write(memory.get(), bytes.data(), bytes.size()) == std::ssize(bytes));
  return InputFile(fmt::format("/proc/self/fd/{}", memory.get()));
}

// A refusal is a right answer. Any other exception is a finding.
template <class Read>
auto unless_refused(Read read) -> std::optional<decltype(read())> {
  try {
    return read();
  } catch (const Error&) {
    return std::nullopt;
  }
}

// A header that was accepted describes bytes that the file has.
inline void read_tensor(const InputFile& file, const std::optional<StoredTensor>& stored) {
  if (!stored) return;
  require(stored->offset + packed_bytes(stored->layout) <= file.size());
  std::vector<std::byte> bytes(packed_bytes(stored->layout));
  const auto read = unless_refused([&] {
    stored->read(file, 0, bytes);
    return true;
  });
  require(read || stored->unpacked);
}

}  // namespace isobit::host::fuzz
