// A classifier of two layers, before and after it is quantised. Its tensors are on the CPU.
#pragma once

#include <isobit/isobit.hpp>
#include <string>

namespace mlp {

[[noreturn]] inline void refuse(const std::string& message) {
  throw isobit::Error(ISOBIT_INVALID_ARGUMENT, message);
}

inline constexpr int64_t image_side = 28;
inline constexpr int64_t pixel_count = image_side * image_side;
inline constexpr int64_t hidden_count = 128;
inline constexpr int64_t class_count = 10;

// A pixel keeps its upper seven bits, so that it fits i8, and stands for its value over this.
inline constexpr float pixel_scale = 128;

struct Layer {
  isobit::Tensor weights;  // Inputs by outputs.
  isobit::Tensor bias;
};

struct FloatModel {
  Layer hidden;
  Layer output;
};

// The weights are i8, and the biases i32.
struct IntegerModel {
  Layer hidden;
  Layer output;
  int32_t shift;  // The hidden layer's sums are divided by 2 to this power, to fit i8.
};

}  // namespace mlp
