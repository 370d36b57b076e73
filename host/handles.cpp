#include "host/handles.hpp"

#include <algorithm>
#include <array>
#include <vector>

#include "host/errors.hpp"
#include "host/process.hpp"

namespace isobit::host {
namespace {

struct Slot {
  std::shared_ptr<void> object;  // NULL after a reset.
  const void* owner = nullptr;
  uint32_t generation = 1;
  HandleKind kind{};
  bool is_taken = false;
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

const char* name_of(HandleKind kind) {
  constexpr std::array names{"device", "buffer", "kernel", "file",  "solver",
                             "queue",  "event",  "pinned", "graph", "routine"};
  return names.at(static_cast<size_t>(kind));
}

Slot& taken_slot(HandleKind kind, uint64_t handle) {
  std::vector<Slot>& slots = table().slots;
  const auto index = static_cast<uint32_t>(handle);
  if (index < slots.size()) {
    Slot& slot = slots[index];
    if (slot.generation == handle >> 32 && slot.is_taken && slot.kind == kind) return slot;
  }
  fail(ISOBIT_STALE_HANDLE, "{:#x} is no {} handle: it was released, or never made", handle,
       name_of(kind));
}

}  // namespace

uint64_t add_handle(HandleKind kind, std::shared_ptr<void> object, const void* owner) {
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
  slots[index] = {std::move(object), owner, slots[index].generation, kind, true};
  return uint64_t{slots[index].generation} << 32 | index;
}

const std::shared_ptr<void>& HandleReader::find(HandleKind kind, uint64_t handle) {
  const Slot& slot = taken_slot(kind, handle);
  if (!slot.object) {
    fail(ISOBIT_STALE_HANDLE, "this {} was made before its device was reset; make it again",
         name_of(kind));
  }
  return slot.object;
}

std::shared_ptr<void> remove_handle(HandleKind kind, uint64_t handle) {
  if (handle == 0) return nullptr;
  const std::lock_guard lock(state_mutex());
  Slot& slot = taken_slot(kind, handle);
  slot.is_taken = false;
  slot.owner = nullptr;
  // A slot whose generations have run out is retired.
  if (++slot.generation != 0) table().vacant.push_back(static_cast<uint32_t>(handle));
  return std::move(slot.object);
}

std::vector<std::shared_ptr<void>> outdate_handles(const void* owner,
                                                   const std::shared_ptr<void>& successor) {
  std::vector<std::shared_ptr<void>> held;
  const std::lock_guard lock(state_mutex());
  held.reserve(static_cast<size_t>(std::ranges::count(table().slots, owner, &Slot::owner)));
  for (Slot& slot : table().slots) {
    if (slot.owner != owner) continue;
    held.push_back(std::move(slot.object));
    if (slot.kind == HandleKind::device) slot.object = successor;
    slot.owner = slot.object.get();
  }
  return held;
}

}  // namespace isobit::host
