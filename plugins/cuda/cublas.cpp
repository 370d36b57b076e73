#include "plugins/cuda/cublas.hpp"

#include <unistd.h>

#include <atomic>
#include <cstring>

#include "plugins/cuda/vendor_types.hpp"

namespace isobit::cuda {
namespace {

struct CublasFunctions {
  Library library{"libcublas.so." + std::to_string(CUBLAS_VER_MAJOR)};
  ISOBIT_IMPORT(cublasCreate);
  ISOBIT_IMPORT(cublasDestroy);
  ISOBIT_IMPORT(cublasSetStream);
  ISOBIT_IMPORT(cublasSetWorkspace);
  ISOBIT_IMPORT(cublasSetMathMode);
  ISOBIT_IMPORT(cublasGetStatusString);
  ISOBIT_IMPORT(cublasGemmStridedBatchedEx_64);
};

const CublasFunctions& cublas_api() {
  static const auto* const instance = new CublasFunctions;
  return *instance;
}

void check_cublas(cublasStatus_t status, const char* action) {
  if (status == CUBLAS_STATUS_SUCCESS) return;
  throw Error(
      status == CUBLAS_STATUS_ALLOC_FAILED ? ISOBIT_OUT_OF_MEMORY : ISOBIT_INTERNAL,
      std::string("cuBLAS cannot ") + action + ": " + cublas_api().cublasGetStatusString(status));
}

// Whether a variable such as CUBLAS_EMULATE_DOUBLE_PRECISION is set, or has been seen before.
bool may_emulate() {
  static std::atomic<bool> seen = false;
  for (char** entry = environ; entry != nullptr && *entry != nullptr; ++entry) {
    if (std::strncmp(*entry, "CUBLAS_", 7) == 0 && std::strstr(*entry, "EMULAT") != nullptr)
      seen = true;
  }
  return seen;
}

// Environment variables can swap the ordinary f64 and f32 products for emulations or TF32, which
// the error bounds do not cover. They leave the pedantic ones alone, but in f64 those are slower.
cublasComputeType_t compute_type(Dtype dtype) {
  if (dtype == ISOBIT_I8) return CUBLAS_COMPUTE_32I;
  if (dtype == ISOBIT_F64) return may_emulate() ? CUBLAS_COMPUTE_64F_PEDANTIC : CUBLAS_COMPUTE_64F;
  return dtype == ISOBIT_F32 ? CUBLAS_COMPUTE_32F_PEDANTIC : CUBLAS_COMPUTE_32F;
}

}  // namespace

Cublas::Cublas() {
  may_emulate();
  check_cublas(cublas_api().cublasCreate(&handle_), "start");
  watch_for_exit();
  try {
    check_cublas(
        cublas_api().cublasSetMathMode(handle_, CUBLAS_MATH_DISALLOW_REDUCED_PRECISION_REDUCTION),
        "set its mode");
  } catch (...) {
    cublas_api().cublasDestroy(handle_);
    throw;
  }
}

Cublas::~Cublas() {
  if (!is_exiting()) cublas_api().cublasDestroy(handle_);
}

// cuBLAS is column-major, so it computes the transpose: b times a.
void Cublas::enqueue(const Lane& lane, const Gemm& gemm, const void* a, const void* b,
                     void* output) const {
  static constexpr std::array<double, 2> wide_scales{1, 0};
  static constexpr std::array<float, 2> single_scales{1, 0};
  static constexpr std::array<int32_t, 2> whole_scales{1, 0};
  const auto scale = [&](size_t index) -> const void* {
    if (gemm.dtype == ISOBIT_I8) return &whole_scales.at(index);
    if (gemm.dtype == ISOBIT_F64) return &wide_scales.at(index);
    return &single_scales.at(index);
  };
  const auto operation = [](const Gemm::Operand& operand) {
    return operand.layout.transposed ? CUBLAS_OP_T : CUBLAS_OP_N;
  };
  const cudaDataType_t type = cuda_type(gemm.dtype);
  void* const scratch = lane.scratch->get();
  const std::lock_guard lock(mutex_);
  check_cublas(cublas_api().cublasSetStream(handle_, lane.stream), "take a stream");
  check_cublas(cublas_api().cublasSetWorkspace(handle_, scratch, VendorScratch::bytes),
               "take a workspace");
  check_cublas(cublas_api().cublasGemmStridedBatchedEx_64(
                   handle_, operation(gemm.b), operation(gemm.a), gemm.columns, gemm.rows,
                   gemm.terms, scale(0), b, type, gemm.b.layout.leading, gemm.b.batch_stride, a,
                   type, gemm.a.layout.leading, gemm.a.batch_stride, scale(1), output,
                   cuda_type(gemm.out_dtype), gemm.output.layout.leading, gemm.output.batch_stride,
                   gemm.batches, compute_type(gemm.dtype), CUBLAS_GEMM_DEFAULT),
               "multiply");
}

}  // namespace isobit::cuda
