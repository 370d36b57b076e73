#include <isobit/device.h>
#include <isobit/native.h>

#include "host/memory.hpp"
#include "host/opening.hpp"

using namespace isobit::host;

namespace {

isobit::Options read_options(const isobit_option* options, uint32_t count) {
  isobit::Options settings;
  for (const auto& [key, value] : required_list(options, count, "options")) {
    if (!settings
             .emplace(required_text(key, "an option's key"),
                      required_text(value, "an option's value"))
             .second) {
      invalid("the option {} is given twice", key);
    }
  }
  return settings;
}

}  // namespace

isobit_status isobit_open(const char* id, const isobit_option* options, uint32_t option_count,
                          isobit_device* device) {
  return guarded([&] {
    isobit_device& result = required(device, "device");
    result = {
        add_handle(open_device(required_text(id, "id"), read_options(options, option_count)))};
  });
}

isobit_status isobit_open_layered(const char* id, const isobit_option* options,
                                  uint32_t option_count, isobit_layer layer, void* context,
                                  isobit_device* device) {
  return guarded([&] {
    isobit_device& result = required(device, "device");
    result = {add_handle(open_layered(required_text(id, "id"), read_options(options, option_count),
                                      required(layer, "layer"), context))};
  });
}

isobit_status isobit_open_native(const char* plugin, void* context, void* native_device,
                                 const isobit_option* options, uint32_t option_count,
                                 isobit_device* device) {
  return guarded([&] {
    isobit_device& result = required(device, "device");
    if (context == nullptr) invalid("context is NULL");
    result = {add_handle(open_native(required_text(plugin, "plugin"), context, native_device,
                                     read_options(options, option_count)))};
  });
}

isobit_status isobit_reset(isobit_device device) {
  return guarded([&] { reset_device(device.handle); });
}

isobit_status isobit_close(isobit_device device) {
  return guarded([&] { remove_handle(HandleKind::device, device.handle); });
}

isobit_status isobit_describe_device(isobit_device device, const char** id,
                                     const isobit_device_info** info) {
  return guarded([&] {
    const auto found = find_handle<Device>(device.handle);
    if (id != nullptr) *id = found->id().c_str();
    if (info != nullptr) *info = &found->info();
  });
}

isobit_status isobit_count_cycles(isobit_device device, uint64_t* cycles) {
  return guarded([&] {
    uint64_t& result = required(cycles, "cycles");
    result = find_handle<Device>(device.handle)->count_cycles();
  });
}

isobit_status isobit_allocate(isobit_device device, uint64_t bytes, isobit_buffer* buffer) {
  return guarded([&] {
    isobit_buffer& result = required(buffer, "buffer");
    result = {add_handle(std::make_shared<Buffer>(find_handle<Device>(device.handle), bytes))};
  });
}

isobit_status isobit_release(isobit_buffer buffer) {
  return guarded([&] { remove_handle(HandleKind::buffer, buffer.handle); });
}

isobit_status isobit_write(isobit_buffer buffer, uint64_t offset, const void* source,
                           uint64_t bytes) {
  return guarded([&] {
    const std::shared_ptr<Buffer> found = find_handle<Buffer>(buffer.handle);
    found->memory.check_range(offset, bytes);
    found->note_write(offset, offset + bytes);
    found->memory.write(offset, source, bytes);
  });
}

isobit_status isobit_read(isobit_buffer buffer, uint64_t offset, void* target, uint64_t bytes) {
  return guarded([&] { find_handle<Buffer>(buffer.handle)->memory.read(offset, target, bytes); });
}
