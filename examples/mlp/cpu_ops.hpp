// Runs exact ops on the CPU, under one limit on threads.
#pragma once

#include <utility>

#include "model.hpp"

namespace mlp {

struct CpuOps {
  isobit::Device device;
  uint32_t threads;

  isobit::Tensor operator()(const std::string& op, const std::vector<isobit::Tensor>& inputs,
                            isobit::Attributes attributes = {},
                            isobit::Dtype out_dtype = ISOBIT_NO_DTYPE) const {
    return isobit::run(
        device, op, inputs,
        {.attributes = std::move(attributes), .out_dtype = out_dtype, .threads = threads});
  }

  template <class T>
  [[nodiscard]] isobit::Tensor scalar(T value) const {
    return device.upload(std::span(&value, 1), {});
  }
};

}  // namespace mlp
