// The peers on NVIDIA's GPUs: cuBLAS, CUB, cuRAND, cuFFT, a copy and CUDA's functions. Like
// isobit's launch, each waits for its result.
#include <cublas_v2.h>
#include <cuda_runtime_api.h>

#include <algorithm>
#include <memory>
#include <stdexcept>

#include "plugins/cuda/library.hpp"
#include "tools/bench/peer.hpp"
#include "tools/bench/peers/cub_sum.hpp"
#include "tools/bench/peers/cuda_functions.hpp"

namespace isobit::bench {
namespace {

void check(cudaError_t result) {
  if (result != cudaSuccess)
    throw std::runtime_error(std::string("CUDA: ") + cudaGetErrorString(result));
}

void check(cublasStatus_t result) {
  if (result != CUBLAS_STATUS_SUCCESS)
    throw std::runtime_error(std::string("cuBLAS: ") + cublasGetStatusString(result));
}

// cuRAND is loaded by name, since a toolkit may come without it.
enum class CurandStatus : int { success };

void check(CurandStatus result) {
  if (result != CurandStatus::success)
    throw std::runtime_error("cuRAND: status " + std::to_string(static_cast<int>(result)));
}

// So is cuFFT.
enum class CufftStatus : int { success };

void check(CufftStatus result) {
  if (result != CufftStatus::success)
    throw std::runtime_error("cuFFT: status " + std::to_string(static_cast<int>(result)));
}

using Memory = std::shared_ptr<float>;
using Stream = std::shared_ptr<CUstream_st>;

// Repeats `contents` to fill it.
Memory allocate(size_t bytes, std::span<const std::byte> contents) {
  void* address = nullptr;
  check(cudaMalloc(&address, bytes));
  Memory memory(static_cast<float*>(address), cudaFree);
  for (size_t done = 0; done < bytes; done += contents.size()) {
    check(cudaMemcpy(static_cast<std::byte*>(address) + done, contents.data(),
                     std::min(contents.size(), bytes - done), cudaMemcpyHostToDevice));
  }
  return memory;
}

template <class Enqueue>
Contender contender(const char* name, const Stream& stream, Enqueue enqueue) {
  return {name, [=] {
            check(enqueue());
            check(cudaStreamSynchronize(stream.get()));
          }};
}

Contender matmul_peer(const Workload& work, const Stream& stream) {
  cublasHandle_t raw = nullptr;
  check(cublasCreate(&raw));
  const std::shared_ptr<cublasContext> handle(raw, cublasDestroy);
  check(cublasSetStream(raw, stream.get()));
  const Memory a = allocate(work.a.size(), work.a);
  const Memory b = allocate(work.b.size(), work.b);
  const Memory c = allocate(work.a.size(), work.a);
  return contender(
      "cuBLAS SGEMM", stream,
      [=, side = static_cast<int>(work.size), batches = static_cast<int>(work.batches)] {
        const float one = 1;
        const float zero = 0;
        if (batches == 1) {
          return cublasSgemm(handle.get(), CUBLAS_OP_N, CUBLAS_OP_N, side, side, side, &one,
                             b.get(), side, a.get(), side, &zero, c.get(), side);
        }
        const int64_t stride = int64_t{side} * side;
        return cublasSgemmStridedBatched(handle.get(), CUBLAS_OP_N, CUBLAS_OP_N, side, side, side,
                                         &one, b.get(), side, stride, a.get(), side, stride, &zero,
                                         c.get(), side, stride, batches);
      });
}

Contender sum_peer(const Workload& work, const Stream& stream) {
  const Memory terms = allocate(work.a.size(), work.a);
  const Memory total = allocate(sizeof(double), work.a);
  const bool in_f64 = work.dtype == ISOBIT_F64;
  const auto count = static_cast<int>(work.size);
  size_t bytes = 0;
  check(cub_sum(nullptr, bytes, in_f64, terms.get(), total.get(), count, stream.get()));
  return contender("CUB", stream, [=, scratch = allocate(bytes, work.a)] {
    size_t size = bytes;
    return cub_sum(scratch.get(), size, in_f64, terms.get(), total.get(), count, stream.get());
  });
}

Contender copy_peer(const Workload& work, const Stream& stream) {
  const size_t bytes = work.work == Work::rows ? work.a.size() : static_cast<size_t>(work.size);
  return contender(
      "cudaMemcpy", stream, [=, from = allocate(bytes, work.a), to = allocate(bytes, work.a)] {
        return cudaMemcpyAsync(to.get(), from.get(), bytes, cudaMemcpyDeviceToDevice, stream.get());
      });
}

Contender function_peer(const Workload& work, const Stream& stream) {
  const size_t bytes = work.a.size();
  return contender("CUDA's own", stream,
                   [=, op = work.op, in_f64 = work.dtype == ISOBIT_F64, x = allocate(bytes, work.a),
                    y = allocate(bytes, work.a)] {
                     return cuda_function(op, in_f64, x.get(), y.get(), static_cast<int64_t>(bytes),
                                          stream.get());
                   });
}

Contender random_peer(const Workload& work, const Stream& stream) {
  constexpr int philox = 161;  // CURAND_RNG_PSEUDO_PHILOX4_32_10
  const cuda::Library library("libcurand.so.10");
  void* raw = nullptr;
  check(library.find<CurandStatus(void**, int)>("curandCreateGenerator")(&raw, philox));
  const std::shared_ptr<void> generator(
      raw, library.find<CurandStatus(void*)>("curandDestroyGenerator"));
  check(library.find<CurandStatus(void*, cudaStream_t)>("curandSetStream")(raw, stream.get()));
  const auto count = static_cast<size_t>(work.size);
  const bool in_f64 = work.dtype == ISOBIT_F64;
  const Memory values = allocate(count * (in_f64 ? 8 : 4), std::vector<std::byte>(1 << 20));
  const auto calling = [&]<class... Moments>(const char* name, Moments... moments) {
    auto* const generate = library.find<CurandStatus(void*, void*, size_t, Moments...)>(name);
    return contender("cuRAND Philox", stream,
                     [=] { return generate(generator.get(), values.get(), count, moments...); });
  };
  if (work.op == "random_bits") return calling("curandGenerate");
  if (work.op == "random_uniform")
    return calling(in_f64 ? "curandGenerateUniformDouble" : "curandGenerateUniform");
  return in_f64 ? calling("curandGenerateNormalDouble", 0.0, 1.0)
                : calling("curandGenerateNormal", 0.0F, 1.0F);
}

Contender fourier_peer(const Workload& work, const Stream& stream) {
  const cuda::Library library("libcufft.so.12");
  const auto calling = [&]<class... Direction>(int type, const char* name, Direction... direction) {
    int plan = 0;
    check(library.find<CufftStatus(int*, int, int, int)>("cufftPlan1d")(
        &plan, static_cast<int>(work.size), type, static_cast<int>(work.batches)));
    const std::shared_ptr<void> owner(
        nullptr,
        [plan, destroy = library.find<CufftStatus(int)>("cufftDestroy")](void*) { destroy(plan); });
    check(library.find<CufftStatus(int, cudaStream_t)>("cufftSetStream")(plan, stream.get()));
    return contender("cuFFT", stream,
                     [=, owner = owner, x = allocate(work.a.size(), work.a),
                      y = allocate(2 * work.a.size(), work.a),
                      execute = library.find<CufftStatus(int, void*, void*, Direction...)>(name)] {
                       return execute(plan, x.get(), y.get(), direction...);
                     });
  };
  // The values of cufftType, and CUFFT_FORWARD.
  if (work.dtype == ISOBIT_C128) return calling(0x69, "cufftExecZ2Z", -1);
  if (work.dtype == ISOBIT_C64) return calling(0x29, "cufftExecC2C", -1);
  return work.dtype == ISOBIT_F64 ? calling(0x6a, "cufftExecD2Z") : calling(0x2a, "cufftExecR2C");
}

}  // namespace
}  // namespace isobit::bench

void isobit_add_peers(const isobit::bench::Workload& workload,
                      std::vector<isobit::bench::Contender>& peers) {
  using namespace isobit::bench;
  check(cudaSetDevice(workload.gpu));
  cudaStream_t raw = nullptr;
  check(cudaStreamCreateWithFlags(&raw, cudaStreamNonBlocking));
  const Stream stream(raw, cudaStreamDestroy);
  const auto make = workload.work == Work::matmul     ? matmul_peer
                    : workload.work == Work::sum      ? sum_peer
                    : workload.work == Work::fourier  ? fourier_peer
                    : workload.work == Work::random   ? random_peer
                    : workload.work == Work::function ? function_peer
                                                      : copy_peer;
  peers.push_back(make(workload, stream));
  check(cudaDeviceSynchronize());
}
