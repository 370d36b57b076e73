// Convolutions through cuDNN. Everything here needs a Context::Use.
#pragma once

#include <cudnn_graph.h>

#include <memory>

#include "plugins/cuda/context.hpp"

namespace isobit::cuda {

class Cudnn {
 public:
  // Throws ISOBIT_UNSUPPORTED if the library is absent.
  Cudnn();
  Cudnn(const Cudnn&) = delete;
  Cudnn& operator=(const Cudnn&) = delete;
  ~Cudnn();

  // The handle serves one thread, and one stream, at a time.
  [[nodiscard]] std::unique_lock<std::mutex> lock() const { return std::unique_lock(mutex_); }
  [[nodiscard]] cudnnHandle_t handle() const { return handle_; }

 private:
  cudnnHandle_t handle_ = nullptr;
  mutable std::mutex mutex_;
};

// A conv2d without its bias, into an output of `out_dtype` in C order.
class Convolution {
 public:
  // Throws ISOBIT_UNSUPPORTED if no engine keeps to the bound of fast mode.
  Convolution(const Cudnn& cudnn, const plugin::Request& request, Dtype out_dtype,
              uint64_t most_workspace);
  Convolution(const Convolution&) = delete;
  Convolution& operator=(const Convolution&) = delete;
  ~Convolution();

  // Of x, w and the output.
  static constexpr uint64_t alignment = 16;

  [[nodiscard]] uint64_t workspace_bytes() const;
  void enqueue(CUstream stream, void* x, void* w, void* output, void* workspace) const;

 private:
  struct Descriptors;
  const Cudnn& cudnn_;
  std::unique_ptr<Descriptors> descriptors_;
};

}  // namespace isobit::cuda
