#include "plugins/gpu/fourier_tables.hpp"

namespace isobit::gpu {
namespace {

template <class T>
void upload(plugin::Device& device, const plugin::FourierTables<T>& tables, DeviceTables& result) {
  result.roots = std::ssize(tables.twiddles);
  result.folds = result.roots + std::ssize(tables.roots);
  result.chirp = result.folds + std::ssize(tables.folds);
  result.filter = result.chirp + std::ssize(tables.chirp);
  result.memory = {
      device.allocate((result.filter + tables.filter.size()) * sizeof(plugin::Complex<T>)),
      [&device](isobit_plugin_memory* memory) { device.release(memory); }};
  isobit_binding place{result.memory.get(), 0};
  for (const auto* table :
       {&tables.twiddles, &tables.roots, &tables.folds, &tables.chirp, &tables.filter}) {
    const std::span<const std::byte> bytes = std::as_bytes(std::span(*table));
    if (!bytes.empty()) device.write(place, bytes);
    place.offset += bytes.size();
  }
}

}  // namespace

DeviceTables::DeviceTables(plugin::Device& device, plugin::FourierCache& cache,
                           const plugin::FourierShape& shape) {
  if (shape.real == ISOBIT_F32) {
    upload(device, *cache.get<plugin::FourierTables<float>>(shape), *this);
  } else {
    upload(device, *cache.get<plugin::FourierTables<double>>(shape), *this);
  }
}

}  // namespace isobit::gpu
