// Products through cuBLAS. Everything here needs a Context::Use.
#pragma once

#include <cublas_v2.h>

#include "plugins/cuda/context.hpp"

namespace isobit::cuda {

// A batch of products of row-major matrices.
struct Gemm {
  struct Operand {
    plugin::BlasLayout layout;
    int64_t batch_stride;
  };
  Dtype dtype;
  Dtype out_dtype;
  int64_t batches;
  int64_t rows;
  int64_t columns;
  int64_t terms;
  Operand a;
  Operand b;
  Operand output;  // Not transposed.
};

class Cublas {
 public:
  // Throws ISOBIT_UNSUPPORTED if the library is absent.
  Cublas();
  Cublas(const Cublas&) = delete;
  Cublas& operator=(const Cublas&) = delete;
  ~Cublas();

  void enqueue(const Lane& lane, const Gemm& gemm, const void* a, const void* b,
               void* output) const;

 private:
  cublasHandle_t handle_ = nullptr;
  mutable std::mutex mutex_;  // The handle has one stream at a time.
};

}  // namespace isobit::cuda
