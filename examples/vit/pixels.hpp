// From an image to the model's input, with the values that transformers gets from Pillow.
#pragma once

#include <array>

#include "image.hpp"

namespace vit {

// With Pillow's numbers, which preprocessor_config.json uses.
enum class Filter : uint8_t { bilinear = 2, bicubic = 3 };

// A value is (byte * scale - mean) / deviation.
struct Preprocessing {
  Filter filter = Filter::bilinear;
  double scale = 1.0 / 255;
  std::array<float, channels> mean{0.5, 0.5, 0.5};
  std::array<float, channels> deviation{0.5, 0.5, 0.5};
};

// Appends 3 x height x width values.
void append_pixels(const Image& image, Size size, const Preprocessing& preprocessing,
                   std::vector<float>& values);

}  // namespace vit
