// "isobit.native" for a plugin in C++. Each member keeps the contract of its namesake.
//
// A backend that opens in the application's context also has
//   static std::unique_ptr<plugin::Device> open_native(const isobit_host&, void* context,
//                                                      void* device, Options, uint32_t& index);
#pragma once

#include <isobit/extensions/native.h>

#include <isobit/extensions/queues.hpp>

namespace isobit::plugin {

class Native {
 public:
  static constexpr const char* name = ISOBIT_NATIVE_EXTENSION;
  static constexpr uint32_t version = ISOBIT_NATIVE_VERSION;

  virtual ~Native() = default;
  [[nodiscard]] virtual const isobit_native_info& native_info() const noexcept = 0;
  virtual isobit_binding wrap_memory(void* handle, uint64_t bytes) = 0;
  virtual void unwrap_memory(isobit_plugin_memory* /*memory*/) noexcept {}
  virtual void* memory_handle(isobit_plugin_memory* memory) noexcept { return memory; }
  virtual std::unique_ptr<Queue> wrap_queue(void* /*handle*/) {
    throw Error(ISOBIT_UNSUPPORTED, "it cannot use the application's queues");
  }

  template <class Backend>
  [[gnu::visibility("hidden")]] static const isobit_native_extension* table() {
    using namespace detail;
    static constexpr isobit_native_extension functions{
        .size = sizeof functions,
        .reserved = 0,
        .describe =
            [](isobit_plugin_device* device) { return &part_of<Native>(device).native_info(); },
        .wrap_memory =
            [](isobit_plugin_device* device, void* handle, uint64_t bytes, isobit_binding* place) {
              return guarded([&] { *place = part_of<Native>(device).wrap_memory(handle, bytes); });
            },
        .unwrap_memory =
            [](isobit_plugin_device* device, isobit_plugin_memory* memory) {
              part_of<Native>(device).unwrap_memory(memory);
            },
        .memory_handle =
            [](isobit_plugin_device* device, isobit_plugin_memory* memory) {
              return part_of<Native>(device).memory_handle(memory);
            },
        .wrap_queue =
            [](isobit_plugin_device* device, void* handle, isobit_plugin_queue** queue) {
              return guarded([&] { hand_over(part_of<Native>(device).wrap_queue(handle), queue); });
            },
        .queue_handle =
            [](isobit_plugin_queue* queue, void** handle) {
              return guarded([&] { *handle = from_handle<Queue>(queue).native_handle(); });
            },
        .open = opener<Backend>()};
    return &functions;
  }

 private:
  template <class Backend>
  static constexpr decltype(isobit_native_extension::open) opener() {
    if constexpr (requires { Backend::open_native; }) {
      return [](void* context, void* native_device, const isobit_option* list, uint32_t count,
                uint32_t* index, isobit_plugin_device** device) {
        return detail::guarded([&] {
          detail::hand_over<Device>(Backend::open_native(*detail::host, context, native_device,
                                                         detail::read_options(list, count), *index),
                                    device);
        });
      };
    }
    return nullptr;
  }
};

}  // namespace isobit::plugin
