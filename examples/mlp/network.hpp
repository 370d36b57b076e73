// The integer model as a graph of two products.
#pragma once

#include "model.hpp"

namespace mlp {

// Its input is i8 pixels, and its output i32 logits, each with a row for each image.
isobit::Graph record_network(const isobit::Device& device, const IntegerModel& model,
                             int64_t images, uint32_t threads);

inline isobit::Tensor copy_to(const isobit::Device& device, const isobit::Tensor& tensor) {
  return device.upload(tensor.dtype(), tensor.to_bytes(), tensor.shape());
}

}  // namespace mlp
