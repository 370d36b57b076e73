#include "host/handles.hpp"

#include <array>
#include <vector>

#include "host/errors.hpp"
#include "host/process.hpp"

namespace isobit::host {
namespace {

struct Slot {
  std::shared_ptr<void> object;
  uint32_t generation = 1;
  HandleKind kind{};
};

struct Table {
  std::vector<Slot> slots;
  std::vector<uint32_t> vacant;
};

// Never destroyed, so that handles can be released from static destructors.
Table& table() {
  static auto* const instance = new Table;
  return *instance;
}

Slot& live_slot(HandleKind kind, uint64_t handle) {
  std::vector<Slot>& slots = table().slots;
  const auto index = static_cast<uint32_t>(handle);
  if (index < slots.size()) {
    Slot& slot = slots[index];
    if (slot.generation == handle >> 32 && slot.object && slot.kind == kind) return slot;
  }
  constexpr std::array names{"device", "buffer", "kernel", "file", "solver"};
  fail(ISOBIT_STALE_HANDLE, "{:#x} is no {} handle: it was released, or never made", handle,
       names.at(static_cast<size_t>(kind)));
}

}  // namespace

uint64_t add_handle(HandleKind kind, std::shared_ptr<void> object) {
  const std::lock_guard lock(state_mutex());
  auto& [slots, vacant] = table();
  if (vacant.empty()) {
    slots.emplace_back();
    // So that removing a handle never has to allocate.
    vacant.reserve(slots.capacity());
    vacant.push_back(static_cast<uint32_t>(slots.size() - 1));
  }
  const uint32_t index = vacant.back();
  vacant.pop_back();
  slots[index].object = std::move(object);
  slots[index].kind = kind;
  return uint64_t{slots[index].generation} << 32 | index;
}

std::shared_ptr<void> find_handle(HandleKind kind, uint64_t handle) {
  const std::lock_guard lock(state_mutex());
  return live_slot(kind, handle).object;
}

void remove_handle(HandleKind kind, uint64_t handle) {
  if (handle == 0) return;
  // Declared first, so that it goes after the lock: its destructor calls a plugin.
  std::shared_ptr<void> last_use;
  const std::lock_guard lock(state_mutex());
  Slot& slot = live_slot(kind, handle);
  last_use = std::move(slot.object);
  // A slot whose generations have run out is retired.
  if (++slot.generation != 0) table().vacant.push_back(static_cast<uint32_t>(handle));
}

}  // namespace isobit::host
