// Weights and images from `random_normal`, for machines that cannot fetch a model (docs/vit.md).
#pragma once

#include "model.hpp"

namespace vit {

inline constexpr Architecture full_architecture{};
inline constexpr Architecture tiny_architecture{.image = {32, 32},
                                                .patch = {8, 8},
                                                .layers = 2,
                                                .heads = 3,
                                                .hidden = 48,
                                                .intermediate = 96,
                                                .classes = 10};

Model seeded_model(const isobit::Device& cpu, const Architecture& architecture);

// An image's values do not depend on how many follow it.
isobit::Tensor seeded_pixels(const isobit::Device& cpu, Size size, int64_t count);

}  // namespace vit
