#include <isobit/native.h>

#include "host/queues/queue.hpp"
#include "host/queues/registry.hpp"

using namespace isobit::host;

namespace {

void require_api(const Device& device, const char* api) {
  std::ignore = device.native_info(std::string(required_text(api, "api")).c_str());
}

}  // namespace

isobit_status isobit_describe_native(isobit_device device, isobit_native_info* info) {
  return guarded(
      [&] { write_sized(info, find_handle<Device>(device.handle)->native_info(), "info"); });
}

isobit_status isobit_wrap_memory(isobit_device device, const char* api, void* handle,
                                 uint64_t bytes, isobit_releaser release, void* context,
                                 isobit_buffer* buffer) {
  return guarded([&] {
    isobit_buffer& result = required(buffer, "buffer");
    const auto found = find_handle<Device>(device.handle);
    require_api(*found, api);
    const std::shared_ptr<Buffer> wrapped = Buffer::wrap(found, handle, bytes);
    result = {add_handle(wrapped)};
    wrapped->memory.at_end(release, context);
  });
}

isobit_status isobit_native_memory(isobit_buffer buffer, const char* api, void** handle) {
  return guarded([&] {
    void*& result = required(handle, "handle");
    const auto found = find_handle<Buffer>(buffer.handle);
    require_api(*found->device, api);
    result = found->share();
  });
}

isobit_status isobit_wrap_queue(isobit_device device, const char* api, void* handle,
                                isobit_queue* queue) {
  return guarded([&] {
    isobit_queue& result = required(queue, "queue");
    const auto found = find_handle<Device>(device.handle);
    require_api(*found, api);
    result = {add_handle(make_queue(found, handle))};
  });
}

isobit_status isobit_native_queue(isobit_queue queue, const char* api, void** handle) {
  return guarded([&] {
    void*& result = required(handle, "handle");
    const auto found = find_in_process<Queue>(queue.handle);
    require_api(*found->device(), api);
    result = found->share();
  });
}
