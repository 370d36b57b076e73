#include "host/queues/copies.hpp"

#include "host/queues/pinned.hpp"
#include "host/transfer.hpp"

namespace isobit::host {
namespace {

isobit_binding checked_binding(const Range& range) {
  range.buffer->memory.check_range(range.offset, range.bytes);
  return range.buffer->memory.binding(range.offset);
}

// Between the host's memory and the queue's device. `Byte` is const for a write.
template <class Byte>
class Transfer final : public Work {
 public:
  static constexpr bool writes = std::is_const_v<Byte>;

  Transfer(const Queue& queue, const Range& range, Byte* address)
      : range_(range), binding_(checked_binding(range)), address_(address) {
    queue.device()->require_same(*range.buffer->device, "the buffer", "the queue");
    if (address == nullptr && range.bytes > 0) invalid("{} is NULL", writes ? "source" : "target");
    pinned_ = Pinned::holding(address, range.bytes);
  }

  [[nodiscard]] std::string_view name() const override { return writes ? "write" : "read"; }
  [[nodiscard]] bool needs_host() const override {
    return !pinned_ || &pinned_->device() != range_.buffer->device.get();
  }

  void start(isobit_plugin_queue* queue) override {
    const Device& device = *range_.buffer->device;
    const isobit_queues_extension& queues = device.extensions().queues;
    device.call([&](const isobit_plugin& table, isobit_plugin_device* raw) {
      const auto [memory, offset] = binding_;
      if constexpr (writes) {
        return queue != nullptr ? queues.write(queue, binding_, address_, range_.bytes)
                                : table.write(raw, memory, offset, address_, range_.bytes);
      } else {
        return queue != nullptr ? queues.read(queue, binding_, address_, range_.bytes)
                                : table.read(raw, memory, offset, address_, range_.bytes);
      }
    });
  }

 private:
  Range range_;
  isobit_binding binding_;
  Byte* address_;
  std::shared_ptr<Pinned> pinned_;
};

// NULL unless the buffer lies in the host's memory.
std::byte* host_address(const Range& range) {
  const Device& device = *range.buffer->device;
  if (!device.is_on_host()) return nullptr;
  return static_cast<std::byte*>(range.buffer->memory.native_handle()) + range.offset;
}

class Copy final : public Work {
 public:
  Copy(const Range& target, const Range& source)
      : target_(target),
        source_(source),
        to_(checked_binding(target)),
        from_(checked_binding(source)) {}

  [[nodiscard]] std::string_view name() const override { return "copy"; }
  [[nodiscard]] bool needs_host() const override {
    return target_.buffer->device != source_.buffer->device;
  }

  void start(isobit_plugin_queue* queue) override {
    if (queue == nullptr) return copy_through_host();
    const Device& device = *target_.buffer->device;
    device.call([&](const isobit_plugin&, isobit_plugin_device*) {
      return device.extensions().queues.copy(queue, to_, from_, target_.bytes);
    });
  }

 private:
  void copy_through_host() const {
    const Memory& target = target_.buffer->memory;
    const Memory& source = source_.buffer->memory;
    if (const std::byte* from = host_address(source_)) {
      return target.write(target_.offset, from, target_.bytes);
    }
    if (std::byte* to = host_address(target_))
      return source.read(source_.offset, to, target_.bytes);
    for_each_piece(target_.bytes, [&](uint64_t offset, std::span<std::byte> piece) {
      source.read(source_.offset + offset, piece.data(), piece.size());
      target.write(target_.offset + offset, piece.data(), piece.size());
    });
  }

  Range target_;
  Range source_;
  isobit_binding to_;
  isobit_binding from_;
};

void add_write(Queue& queue, std::unique_ptr<Work> work, const Range& target) {
  work->will_write(target.buffer);
  target.buffer->note_write(target.offset, target.offset + target.bytes);
  if (target.bytes > 0) queue.add(std::move(work));
}

}  // namespace

void enqueue_write(Queue& queue, const Range& target, const void* source) {
  add_write(queue, std::make_unique<Transfer<const void>>(queue, target, source), target);
}

void enqueue_read(Queue& queue, const Range& source, void* target) {
  auto work = std::make_unique<Transfer<void>>(queue, source, target);
  if (source.bytes > 0) queue.add(std::move(work));
}

void enqueue_copy(Queue& queue, const Range& target, const Range& source) {
  auto work = std::make_unique<Copy>(target, source);
  if (source.buffer->device != queue.device()) {
    queue.device()->require_same(*target.buffer->device, "each buffer", "the queue");
  }
  if (overlap(*target.buffer, target.offset, target.bytes, *source.buffer, source.offset,
              source.bytes)) {
    invalid("the copy's target overlaps its source");
  }
  if (source.buffer->device != target.buffer->device) queue.note_foreign_buffer();
  add_write(queue, std::move(work), target);
}

}  // namespace isobit::host
