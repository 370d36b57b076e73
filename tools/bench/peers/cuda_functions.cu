#include "tools/bench/peers/cuda_functions.hpp"

namespace isobit::bench {
namespace {

constexpr int group = 256;
constexpr std::string_view ops[] = {"exp", "log", "sin", "cos", "tanh", "erf"};

template <class T>
struct alignas(16) Pack {
  T values[16 / sizeof(T)];
};

template <class T, int op>
__global__ void apply(const void* x, void* y, int64_t packs) {
  const int64_t at = int64_t{blockIdx.x} * group + threadIdx.x;
  if (at >= packs) return;
  Pack<T> pack = static_cast<const Pack<T>*>(x)[at];
  for (T& v : pack.values) {
    v = op == 0   ? exp(v)
        : op == 1 ? log(v)
        : op == 2 ? sin(v)
        : op == 3 ? cos(v)
        : op == 4 ? tanh(v)
                  : erf(v);
  }
  static_cast<Pack<T>*>(y)[at] = pack;
}

__global__ void add_one(float* x, const float* y) { *x += *y; }

using Kernel = void (*)(const void*, void*, int64_t);

template <class T>
constexpr Kernel kernels[] = {apply<T, 0>, apply<T, 1>, apply<T, 2>,
                              apply<T, 3>, apply<T, 4>, apply<T, 5>};

}  // namespace

void cuda_add_one(float* x, const float* y, cudaStream_t stream) {
  add_one<<<1, 1, 0, stream>>>(x, y);
}

cudaError_t cuda_function(std::string_view op, bool in_f64, const void* x, void* y, int64_t bytes,
                          cudaStream_t stream) {
  for (size_t index = 0; index < std::size(ops); ++index) {
    if (ops[index] != op) continue;
    const Kernel kernel = in_f64 ? kernels<double>[index] : kernels<float>[index];
    kernel<<<(bytes / 16 + group - 1) / group, group, 0, stream>>>(x, y, bytes / 16);
    return cudaGetLastError();
  }
  return cudaErrorNotSupported;
}

}  // namespace isobit::bench
