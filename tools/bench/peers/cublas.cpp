// cuBLAS's products, without TF32. It reads matrices by columns, so it gets b first, and writes the
// transpose of a transposed product.
#include <cublas_v2.h>

#include <stdexcept>

#include "tools/bench/peers/cuda.hpp"

namespace isobit::bench::gpu {
namespace {

void require(cublasStatus_t result) {
  if (result != CUBLAS_STATUS_SUCCESS)
    throw std::runtime_error(std::string("cuBLAS: ") + cublasGetStatusString(result));
}

double* doubles(const Memory& memory) { return reinterpret_cast<double*>(memory.get()); }

}  // namespace

void add_cublas_peers(const Workload& work, const Stream& stream, std::vector<Contender>& peers) {
  cublasHandle_t handle = nullptr;
  require(cublasCreate(&handle));
  // The stream outlives the handle.
  const std::shared_ptr<cublasContext> owner(handle,
                                             [stream](cublasHandle_t raw) { cublasDestroy(raw); });
  require(cublasSetStream(handle, stream.get()));
  const Memory a = allocate(work.a.size(), work.a);
  const Memory b = allocate(work.b.size(), work.b);
  const Memory c = allocate(work.output_bytes, work.a);
  const auto batches = static_cast<int>(work.product.batches);
  const auto m = static_cast<int>(work.product.rows);
  const auto k = static_cast<int>(work.product.terms);
  const auto n = static_cast<int>(work.product.columns);
  constexpr cublasOperation_t plain = CUBLAS_OP_N;
  const auto add = [&](const char* name, const auto& enqueue) {
    peers.push_back(waiting(name, stream, [enqueue, owner] { require(enqueue()); }));
  };

  if (work.dtype == ISOBIT_F64) {
    return add("cuBLAS DGEMM", [=] {
      return cublasDgemm(handle, plain, plain, n, m, k, &one<double>, doubles(b), n, doubles(a), k,
                         &zero<double>, doubles(c), n);
    });
  }
  if (work.dtype == ISOBIT_BF16) {
    return add("cuBLAS bf16 GEMM", [=] {
      return cublasGemmEx(handle, plain, plain, n, m, k, &one<float>, b.get(), CUDA_R_16BF, n,
                          a.get(), CUDA_R_16BF, k, &zero<float>, c.get(), CUDA_R_16BF, n,
                          CUBLAS_COMPUTE_32F, CUBLAS_GEMM_DEFAULT);
    });
  }
  add("cuBLAS SGEMM", [=] {
    if (batches == 1) {
      return cublasSgemm(handle, plain, plain, n, m, k, &one<float>, b.get(), n, a.get(), k,
                         &zero<float>, c.get(), n);
    }
    return cublasSgemmStridedBatched(handle, plain, plain, n, m, k, &one<float>, b.get(), n,
                                     int64_t{k} * n, a.get(), k, int64_t{m} * k, &zero<float>,
                                     c.get(), n, int64_t{m} * n, batches);
  });
  if (!work.product.has_vector()) return;
  add("cuBLAS SGEMV", [=] {
    return n == 1 ? cublasSgemv(handle, CUBLAS_OP_T, k, m, &one<float>, a.get(), k, b.get(), 1,
                                &zero<float>, c.get(), 1)
                  : cublasSgemv(handle, plain, n, k, &one<float>, b.get(), n, a.get(), 1,
                                &zero<float>, c.get(), 1);
  });
}

}  // namespace isobit::bench::gpu
