// Products through cuBLAS. Everything here needs a Context::Use.
#pragma once

#include <cublas_v2.h>

#include <optional>

#include "plugins/cuda/driver.hpp"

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
  explicit Cublas(const Context& context);
  Cublas(const Cublas&) = delete;
  Cublas& operator=(const Cublas&) = delete;
  ~Cublas();

  void enqueue(const Gemm& gemm, const void* a, const void* b, void* output) const;

 private:
  cublasHandle_t handle_ = nullptr;
};

}  // namespace isobit::cuda
