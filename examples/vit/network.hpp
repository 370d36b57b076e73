// A model on one device, for one batch size: a graph whose weights are prepared once.
#pragma once

#include "model.hpp"

namespace vit {

struct Execution {
  isobit::Dtype dtype = ISOBIT_F32;  // Of the weights and activations. The logits are always f32.
  isobit_mode mode = ISOBIT_EXACT;
  uint32_t threads = 0;
  uint64_t chunk = 0;
};

// The graph takes f32 pixel values, batch x 3 x height x width, and gives batch x classes logits.
isobit::Graph record_network(const isobit::Device& device, const Model& model, int64_t batch,
                             const Execution& execution);

inline isobit::Tensor copy_to(const isobit::Device& device, const isobit::Tensor& tensor) {
  return device.upload(tensor.dtype(), tensor.to_bytes(), tensor.shape());
}

}  // namespace vit
