// "isobit.queues" for a plugin in C++. Each member keeps the contract of its namesake.
#pragma once

#include <isobit/extensions/queues.h>

#include <isobit/plugin.hpp>

namespace isobit::plugin {

class Event {
 public:
  virtual ~Event() = default;
  virtual bool poll() = 0;
};

class Pinned {
 public:
  virtual ~Pinned() = default;
  [[nodiscard]] virtual void* address() const = 0;
};

class Queue {
 public:
  virtual ~Queue() = default;
  virtual void write(isobit_binding target, std::span<const std::byte> source) = 0;
  virtual void read(isobit_binding source, std::span<std::byte> target) = 0;
  virtual void copy(isobit_binding target, isobit_binding source, uint64_t bytes) = 0;
  virtual std::unique_ptr<Event> record() = 0;
  virtual void wait(Event& event) = 0;
  // As `queue_handle` in isobit_native_extension.
  virtual void* native_handle() {
    throw Error(ISOBIT_UNSUPPORTED, "its queues cannot be handed out");
  }
};

// NULL for a launch with no queue.
inline Queue* queue_of(const isobit_arguments& arguments) {
  return reinterpret_cast<Queue*>(arguments.queue);
}

class Queues {
 public:
  static constexpr const char* name = ISOBIT_QUEUES_EXTENSION;
  static constexpr uint32_t version = ISOBIT_QUEUES_VERSION;

  virtual ~Queues() = default;
  virtual std::unique_ptr<Queue> create_queue() = 0;
  virtual std::unique_ptr<Pinned> allocate_pinned(uint64_t bytes) = 0;

  template <class Backend>
  [[gnu::visibility("hidden")]] static const isobit_queues_extension* table() {
    using namespace detail;
    static constexpr isobit_queues_extension functions{
        .size = sizeof functions,
        .reserved = 0,
        .create =
            [](isobit_plugin_device* device, isobit_plugin_queue** queue) {
              return guarded([&] { hand_over(part_of<Queues>(device).create_queue(), queue); });
            },
        .destroy = destroy<Queue>,
        .allocate_pinned =
            [](isobit_plugin_device* device, uint64_t bytes, isobit_plugin_pinned** pinned,
               void** address) {
              return guarded([&] {
                std::unique_ptr<Pinned> made = part_of<Queues>(device).allocate_pinned(bytes);
                *address = made->address();
                hand_over(std::move(made), pinned);
              });
            },
        .release_pinned = destroy<Pinned>,
        .write =
            [](isobit_plugin_queue* queue, isobit_binding target, const void* source,
               uint64_t bytes) {
              const std::span range(static_cast<const std::byte*>(source), bytes);
              return guarded([&] { from_handle<Queue>(queue).write(target, range); });
            },
        .read =
            [](isobit_plugin_queue* queue, isobit_binding source, void* target, uint64_t bytes) {
              const std::span range(static_cast<std::byte*>(target), bytes);
              return guarded([&] { from_handle<Queue>(queue).read(source, range); });
            },
        .copy =
            [](isobit_plugin_queue* queue, isobit_binding target, isobit_binding source,
               uint64_t bytes) {
              return guarded([&] { from_handle<Queue>(queue).copy(target, source, bytes); });
            },
        .record =
            [](isobit_plugin_queue* queue, isobit_plugin_event** event) {
              return guarded([&] { hand_over(from_handle<Queue>(queue).record(), event); });
            },
        .wait =
            [](isobit_plugin_queue* queue, isobit_plugin_event* event) {
              return guarded([&] { from_handle<Queue>(queue).wait(from_handle<Event>(event)); });
            },
        .poll =
            [](isobit_plugin_event* event, uint32_t* done) {
              return guarded([&] { *done = from_handle<Event>(event).poll() ? 1 : 0; });
            },
        .release_event = destroy<Event>,
        .leaves_record = [](isobit_plugin_kernel* kernel) -> uint32_t {
          return from_handle<Kernel>(kernel).leaves_record() ? 1 : 0;
        },
        .read_record =
            [](isobit_plugin_kernel* kernel, isobit_binding workspace) {
              return guarded([&] { from_handle<Kernel>(kernel).read_record(workspace); });
            }};
    return &functions;
  }
};

}  // namespace isobit::plugin
