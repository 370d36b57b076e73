// The peers on NVIDIA's GPUs: cuBLAS, cuDNN, CUB, cuRAND, cuFFT, cuSPARSE, a copy and CUDA's
// functions.
#include "tools/bench/peers/cuda.hpp"

#include <algorithm>
#include <memory>
#include <stdexcept>

#include "plugins/cuda/library.hpp"
#include "tools/bench/peers/cub_sum.hpp"
#include "tools/bench/peers/cuda_functions.hpp"

namespace isobit::bench::gpu {

void check(cudaError_t result) {
  if (result != cudaSuccess)
    throw std::runtime_error(std::string("CUDA: ") + cudaGetErrorString(result));
}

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

namespace {

using gpu::check;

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

template <class Enqueue>
Contender contender(const char* name, const Stream& stream, const Enqueue& enqueue) {
  return waiting(name, stream, [=] { check(enqueue()); });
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

Contender launch_peer(const Workload& work, const Stream& stream) {
  const Memory values = allocate(2 * sizeof(float), std::vector<std::byte>(sizeof(float)));
  return {"raw CUDA launch", [=] {
            for (int64_t wait = 0; wait < work.batches; ++wait) {
              for (int64_t launch = 0; launch < work.size; ++launch)
                cuda_add_one(values.get(), values.get() + 1, stream.get());
              check(cudaStreamSynchronize(stream.get()));
            }
            check(cudaGetLastError());
          }};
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
}  // namespace isobit::bench::gpu

void isobit_add_peers(const isobit::bench::Workload& workload,
                      std::vector<isobit::bench::Contender>& peers) {
  using namespace isobit::bench;
  using namespace isobit::bench::gpu;
  check(cudaSetDevice(workload.gpu));
  cudaStream_t raw = nullptr;
  check(cudaStreamCreateWithFlags(&raw, cudaStreamNonBlocking));
  const Stream stream(raw, cudaStreamDestroy);
  switch (workload.work) {
    case Work::matmul: add_cublas_peers(workload, stream, peers); break;
    case Work::convolution: add_cudnn_peers(workload, stream, peers); break;
    case Work::sparse: add_cusparse_peers(workload, stream, peers); break;
    case Work::sum: peers.push_back(sum_peer(workload, stream)); break;
    case Work::fourier: peers.push_back(fourier_peer(workload, stream)); break;
    case Work::random: peers.push_back(random_peer(workload, stream)); break;
    case Work::function: peers.push_back(function_peer(workload, stream)); break;
    case Work::launch: peers.push_back(launch_peer(workload, stream)); break;
    case Work::copy:
    case Work::rows: peers.push_back(copy_peer(workload, stream)); break;
  }
  check(cudaDeviceSynchronize());
}
