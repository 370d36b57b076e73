#include "seeded.hpp"

#include <cmath>

namespace vit {
namespace {

// The seed is the name's FNV-1a hash, so no tensor depends on the order in which they are made.
isobit::Tensor draw(const isobit::Device& cpu, std::string_view name, const isobit::Shape& shape) {
  uint64_t seed = 0xCBF29CE484222325;
  for (const char letter : name) seed = (seed ^ static_cast<uint8_t>(letter)) * 0x100000001B3;
  return isobit::random_normal(cpu, ISOBIT_F32, shape, {.seed = seed});
}

// These scales keep the activations near 1 through every layer, as training does.
isobit::Tensor seeded_weight(const isobit::Device& cpu, const std::string& name,
                             const isobit::Shape& shape) {
  const bool multiplies = name.ends_with(".weight");
  const bool is_matrix = multiplies && shape.size() > 1;
  const int64_t inputs = isobit::element_count(shape) / shape.front();
  const double scale = is_matrix ? 1 / std::sqrt(static_cast<double>(inputs)) : 0.125;
  const float mean = multiplies && !is_matrix ? 1 : 0;
  return fma(draw(cpu, name, shape), full(cpu, {}, static_cast<float>(scale)), full(cpu, {}, mean));
}

}  // namespace

Model seeded_model(const isobit::Device& cpu, const Architecture& architecture) {
  return {architecture, std::bind_front(seeded_weight, cpu)};
}

isobit::Tensor seeded_pixels(const isobit::Device& cpu, Size size, int64_t count) {
  return draw(cpu, "pixel_values", {count, channels, size.height, size.width});
}

}  // namespace vit
