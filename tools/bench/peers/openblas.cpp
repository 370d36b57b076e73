// OpenBLAS is loaded by name, so the other peers serve without it.
#include <dlfcn.h>

#include <cstdlib>
#include <stdexcept>

#include "tools/bench/peers/cpu.hpp"

namespace isobit::bench {
namespace {

// Of CBLAS_ORDER and CBLAS_TRANSPOSE.
constexpr int row_major = 101;
constexpr int plain = 111;
constexpr int transposed = 112;

using Gemm = void(int, int, int, int, int, int, double, const void*, int, const void*, int, double,
                  void*, int);
using Gemv = void(int, int, int, int, float, const void*, int, const void*, int, float, void*, int);

void* open_library() {
#ifdef __x86_64__
  // On a processor newer than itself, OpenBLAS would fall back to SSE3.
  if (__builtin_cpu_supports("avx2"))
    setenv("OPENBLAS_CORETYPE", __builtin_cpu_supports("avx512vl") ? "SkylakeX" : "Haswell", 0);
#endif
  void* library = dlopen("libopenblas.so.0", RTLD_NOW | RTLD_LOCAL);
  if (library == nullptr) throw std::runtime_error(dlerror());
  return library;
}

template <class Function>
Function* find(const char* name) {
  static void* const library = open_library();
  void* address = dlsym(library, name);
  if (address == nullptr) throw std::runtime_error(dlerror());
  return reinterpret_cast<Function*>(address);
}

}  // namespace

Contender openblas_peer(const Workload& work) {
  find<void(int)>("openblas_set_num_threads")(work.threads);
  const Memory a = allocate(work.a.size(), work.a);
  const Memory b = allocate(work.b.size(), work.b);
  const Memory c = allocate(work.output_bytes, work.a);
  const auto m = static_cast<int>(work.product.rows);
  const auto k = static_cast<int>(work.product.terms);
  const auto n = static_cast<int>(work.product.columns);
  Contender peer;
  if (work.dtype == ISOBIT_F64) {
    peer = contender("OpenBLAS DGEMM", work.threads, [=, gemm = find<Gemm>("cblas_dgemm")] {
      gemm(row_major, plain, plain, m, n, k, 1, a.get(), k, b.get(), n, 0, c.get(), n);
    });
  } else {
    peer = contender("OpenBLAS SGEMV", work.threads, [=, gemv = find<Gemv>("cblas_sgemv")] {
      if (n == 1) return gemv(row_major, plain, m, k, 1, a.get(), k, b.get(), 1, 0, c.get(), 1);
      gemv(row_major, transposed, k, n, 1, b.get(), n, a.get(), 1, 0, c.get(), 1);
    });
  }
  // A build with threads of its own lets them spin when idle, and starts them again on demand.
  if (find<int()>("openblas_get_parallel")() == 1) peer.rest = find<int()>("blas_thread_shutdown_");
  return peer;
}

}  // namespace isobit::bench
