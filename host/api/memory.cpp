#include <isobit/memory.h>

#include "host/queues/pinned.hpp"

using namespace isobit::host;

isobit_status isobit_query_memory(isobit_device device, isobit_memory_statistics* statistics) {
  return guarded([&] {
    write_sized(statistics, find_handle<Device>(device.handle)->pool().statistics(), "statistics");
  });
}

isobit_status isobit_limit_memory(isobit_device device, uint64_t bytes) {
  return guarded([&] { find_handle<Device>(device.handle)->pool().set_limit(bytes); });
}

isobit_status isobit_trim_memory(isobit_device device) {
  return guarded([&] { find_handle<Device>(device.handle)->reclaim(); });
}

isobit_status isobit_allocate_pinned(isobit_device device, uint64_t bytes, isobit_pinned* pinned,
                                     void** address) {
  return guarded([&] {
    isobit_pinned& result = required(pinned, "pinned");
    required(address, "address");
    const auto made = Pinned::allocate(find_handle<Device>(device.handle), bytes);
    result = {add_handle(made)};
    *address = made->address();
  });
}

isobit_status isobit_release_pinned(isobit_pinned pinned) {
  return guarded([&] { remove_handle(HandleKind::pinned, pinned.handle); });
}
