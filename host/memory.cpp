#include "host/memory.hpp"

#include "host/trace.hpp"

namespace isobit::host {

Memory::Memory(const Device& device, uint64_t bytes)
    : device_(device),
      bytes_(bytes),
      block_(device.with_room([&] { return device.pool().take(std::max<uint64_t>(bytes, 1)); })) {}

Memory::Memory(const Device& device, uint64_t bytes, Foreign foreign)
    : device_(device), bytes_(bytes), source_(Source::foreign), foreign_handle_(foreign.handle) {
  isobit_binding place{};
  device.call([&](const isobit_plugin&, isobit_plugin_device* raw) {
    return device.extensions().native.wrap_memory(raw, foreign.handle, bytes, &place);
  });
  block_.raw = place.memory;
  start_ = place.offset;
}

Memory::Memory(const Device& device, uint64_t bytes, Placeholder placeholder)
    : device_(device),
      bytes_(bytes),
      source_(Source::placeholder),
      graph_(std::move(placeholder.graph)) {}

Memory::~Memory() {
  if (source_ == Source::pool) device_.pool().give_back(block_);
  if (source_ == Source::foreign) {
    device_.dispose([&](const isobit_plugin&, isobit_plugin_device* raw) {
      device_.extensions().native.unwrap_memory(raw, block_.raw);
    });
  }
  if (release_ != nullptr) release_(release_context_);
}

void Memory::refuse_placeholder() {
  invalid("a graph's placeholder has no contents; make it an output of the graph, and replay that");
}

void* Memory::native_handle() const {
  if (source_ == Source::foreign) return foreign_handle_;
  isobit_plugin_memory* const memory = binding(0).memory;
  void* handle = nullptr;
  device_.call([&](const isobit_plugin&, isobit_plugin_device* raw) {
    handle = device_.extensions().native.memory_handle(raw, memory);
    return ISOBIT_OK;
  });
  return handle;
}

void Memory::check_range(uint64_t offset, uint64_t bytes) const {
  if (offset > bytes_ || bytes > bytes_ - offset) {
    invalid("{} bytes at offset {} go past the end of a buffer of {} bytes", bytes, offset, bytes_);
  }
}

void Memory::write(uint64_t offset, const void* source, uint64_t bytes) const {
  check_range(offset, bytes);
  const isobit_binding target = binding(offset);
  if (bytes == 0) return;
  if (source == nullptr) invalid("source is NULL");
  const Span span("write", "", device_.id());
  device_.call([&](const isobit_plugin& table, isobit_plugin_device* raw) {
    return table.write(raw, target.memory, target.offset, source, bytes);
  });
}

void Memory::read(uint64_t offset, void* target, uint64_t bytes) const {
  check_range(offset, bytes);
  const isobit_binding source = binding(offset);
  if (bytes == 0) return;
  if (target == nullptr) invalid("target is NULL");
  const Span span("read", "", device_.id());
  device_.call([&](const isobit_plugin& table, isobit_plugin_device* raw) {
    return table.read(raw, source.memory, source.offset, target, bytes);
  });
}

std::shared_ptr<Buffer> Buffer::wrap(const std::shared_ptr<Device>& device, void* handle,
                                     uint64_t bytes) {
  if (bytes == 0) return std::make_shared<Buffer>(device, 0);
  if (handle == nullptr) invalid("the memory's handle is NULL");
  if (bytes > INT64_MAX / 2) invalid("no memory has {} bytes", bytes);
  auto buffer = std::make_shared<Buffer>(device, bytes, Foreign{handle});
  buffer->share();
  return buffer;
}

void* Buffer::share() {
  const bool is_address = (device->native_info().flags & ISOBIT_NATIVE_ADDRESSES) != 0;
  void* const handle = memory.native_handle();
  const std::lock_guard lock(state_mutex());
  if (is_shared()) return handle;
  origin_ = is_address ? Origin{nullptr, reinterpret_cast<uintptr_t>(handle)} : Origin{handle, 0};
  is_shared_.store(true, std::memory_order_release);
  return handle;
}

bool overlap(const Buffer& a, uint64_t a_offset, uint64_t a_bytes, const Buffer& b,
             uint64_t b_offset, uint64_t b_bytes) {
  const std::optional<int64_t> apart = distance(a, b);
  if (!apart || a_bytes == 0 || b_bytes == 0) return false;
  const auto shift = *apart + static_cast<int64_t>(b_offset - a_offset);
  return shift < static_cast<int64_t>(a_bytes) && -shift < static_cast<int64_t>(b_bytes);
}

}  // namespace isobit::host
