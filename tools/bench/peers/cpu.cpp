// The CPU's peers: oneDNN, OpenBLAS, a plain SIMD sum, memcpy, libmvec, std::mt19937, FFTW, Eigen
// and plain sparse factorisations.
#include "tools/bench/peers/cpu.hpp"

#include <sys/mman.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <cstring>
#include <memory>
#include <oneapi/dnnl/dnnl.hpp>
#include <random>
#include <set>

#include "tools/bench/peers/fftw.hpp"
#include "tools/bench/peers/libmvec.hpp"
#include "tools/bench/peers/sparse.hpp"

namespace isobit::bench {

Memory allocate(size_t bytes, std::span<const std::byte> contents) {
  constexpr size_t huge_page = size_t{2} << 20;
  void* memory = nullptr;
  if (posix_memalign(&memory, huge_page, bytes) != 0) throw std::bad_alloc();
  madvise(memory, bytes, MADV_HUGEPAGE);
  for (size_t done = 0; done < bytes; done += contents.size()) {
    std::memcpy(static_cast<std::byte*>(memory) + done, contents.data(),
                std::min(contents.size(), bytes - done));
  }
  return {static_cast<float*>(memory), std::free};
}

namespace {

void add_matmul_peers(const Workload& work, std::vector<Contender>& peers) {
  if (work.dtype == ISOBIT_F64 || work.product.has_vector())
    return peers.push_back(openblas_peer(work));
  add_onednn_matmuls(work, peers);
}

template <class T>
[[gnu::always_inline]] inline T sum_in_lanes(const T* terms, int64_t count) {
  // A typedef, since an alias drops the attribute of a dependent type.
  typedef T Vector __attribute__((vector_size(64), aligned(sizeof(T))));
  constexpr int64_t step = 256 / sizeof(T);
  std::array<T, step> lanes{};
  Vector sums[4] = {};
  int64_t at = 0;
  for (; at + step <= count; at += step) {
#pragma GCC unroll 4
    for (int64_t chain = 0; chain < 4; ++chain)
      sums[chain] += reinterpret_cast<const Vector*>(terms + at)[chain];
  }
  std::memcpy(lanes.data(), sums, sizeof sums);
  T total = 0;
  for (const T lane : lanes) total += lane;
  for (; at < count; ++at) total += terms[at];
  return total;
}

#ifdef __x86_64__
[[gnu::target_clones("avx512f", "avx2", "default")]]
#endif
double
plain_sum(const float* memory, bool in_f64, int64_t first, int64_t count) {
  return in_f64 ? sum_in_lanes(reinterpret_cast<const double*>(memory) + first, count)
                : sum_in_lanes(memory + first, count);
}

// This OpenMP thread's share of `count` things, from a multiple of 64.
std::pair<int64_t, int64_t> share_of(int64_t count) {
  const int64_t size = (count / omp_get_num_threads() / 64 + 1) * 64;
  const int64_t first = std::min(count, size * omp_get_thread_num());
  return {first, std::min(size, count - first)};
}

Contender sum_peer(const Workload& work) {
  return contender("plain SIMD sum", work.threads,
                   [terms = allocate(work.a.size(), work.a), count = work.size,
                    in_f64 = work.dtype == ISOBIT_F64, result = std::make_shared<double>()] {
                     double total = 0;
#pragma omp parallel reduction(+ : total)
                     {
                       const auto [first, length] = share_of(count);
                       total += plain_sum(terms.get(), in_f64, first, length);
                     }
                     *result = total;
                   });
}

Contender rows_peer(const Workload& work) {
  omp_set_num_threads(work.threads);
  const dnnl::engine engine(dnnl::engine::kind::cpu, 0);
  const auto f32 = dnnl::memory::data_type::f32;
  const dnnl::memory::desc rows({work.batches, work.size}, f32, dnnl::memory::format_tag::ab);
  const dnnl::memory::desc row({work.size}, f32, dnnl::memory::format_tag::a);
  const auto kind = dnnl::prop_kind::forward_inference;
  const auto flags = dnnl::normalization_flags::use_scale | dnnl::normalization_flags::use_shift;
  using Softmax = dnnl::softmax_forward;
  using LayerNorm = dnnl::layer_normalization_forward;
  dnnl::primitive primitive;
#if DNNL_VERSION_MAJOR >= 3
  if (work.op == "softmax")
    primitive = Softmax({engine, kind, dnnl::algorithm::softmax_accurate, rows, rows, 1});
  if (work.op != "softmax") primitive = LayerNorm({engine, kind, rows, rows, 1e-5F, flags});
#else
  if (work.op == "softmax") primitive = Softmax({Softmax::desc(kind, rows, 1), engine});
  if (work.op != "softmax")
    primitive = LayerNorm({LayerNorm::desc(kind, rows, 1e-5F, flags), engine});
#endif
  const std::array owners{allocate(work.a.size(), work.a), allocate(work.a.size(), work.a),
                          allocate(row.get_size(), work.a)};
  const std::unordered_map<int, dnnl::memory> arguments{
      {DNNL_ARG_SRC, {rows, engine, owners[0].get()}},
      {DNNL_ARG_DST, {rows, engine, owners[1].get()}},
      {DNNL_ARG_SCALE, {row, engine, owners[2].get()}},
      {DNNL_ARG_SHIFT, {row, engine, owners[2].get()}}};
  return contender("oneDNN", work.threads,
                   [=, kept = owners, stream = std::make_shared<dnnl::stream>(engine)] {
                     primitive.execute(*stream, arguments);
                     stream->wait();
                   });
}

Contender copy_peer(const Workload& work) {
  const auto bytes = static_cast<size_t>(work.size);
  return contender(
      "memcpy", work.threads,
      [from = allocate(bytes, work.a), to = allocate(bytes, work.a), count = work.size / 4] {
#pragma omp parallel
        {
          const auto [first, length] = share_of(count);
          std::memcpy(to.get() + first, from.get() + first,
                      static_cast<size_t>(length) * sizeof(float));
        }
      });
}

Contender function_peer(const Workload& work) {
  const VectorFunction function = find_in_libmvec(work);
  const int64_t width = std::ssize(work.a) / work.size;
  return contender("libmvec", work.threads,
                   [=, x = allocate(work.a.size(), work.a), y = allocate(work.a.size(), work.a),
                    count = work.size] {
#pragma omp parallel
                     {
                       const auto [first, length] = share_of(count);
                       function(reinterpret_cast<const std::byte*>(x.get()) + first * width,
                                reinterpret_cast<std::byte*>(y.get()) + first * width, length);
                     }
                   });
}

// Each thread has a generator and a copy of `draw`.
template <class T, class Draw>
Contender twister_peer(const Workload& work, Draw draw) {
  const std::array<std::byte, 4096> zeros{};
  return contender("std::mt19937", work.threads,
                   [=, values = allocate(work.size * sizeof(T), zeros), count = work.size] {
#pragma omp parallel
                     {
                       std::mt19937 generator(omp_get_thread_num());
                       Draw own = draw;
                       const auto [first, length] = share_of(count);
                       std::generate_n(reinterpret_cast<T*>(values.get()) + first, length,
                                       [&] { return static_cast<T>(own(generator)); });
                     }
                   });
}

// The uniform values are made as isobit makes them, which is quicker than the standard library's
// way.
Contender random_peer(const Workload& work) {
  const bool in_f64 = work.dtype == ISOBIT_F64;
  if (work.op == "random_bits")
    return twister_peer<uint32_t>(work, [](auto& next) { return next(); });
  if (work.op == "random_normal") {
    return in_f64 ? twister_peer<double>(work, std::normal_distribution<double>())
                  : twister_peer<float>(work, std::normal_distribution<float>());
  }
  if (in_f64) {
    return twister_peer<double>(work, [](auto& next) {
      const uint64_t low = next();
      return static_cast<double>(static_cast<int64_t>(next() << 21 | low >> 11)) * 0x1p-53;
    });
  }
  return twister_peer<float>(work, [](auto& next) {
    return static_cast<float>(static_cast<int32_t>(next() >> 8)) * 0x1p-24F;
  });
}

// A short transform is quicker on one thread.
void add_fourier_peers(const Workload& work, std::vector<Contender>& peers) {
  for (const int threads : std::set{1, work.threads}) {
    const Memory x = allocate(work.a.size(), work.a);
    const Memory y = allocate(2 * work.a.size(), work.a);
    const auto run = plan_with_fftw(work, threads, x.get(), y.get());
    std::memcpy(x.get(), work.a.data(), work.a.size());
    peers.push_back(contender("FFTW", threads, [run, owners = std::array{x, y}] { run(); }));
  }
}

}  // namespace
}  // namespace isobit::bench

void isobit_add_peers(const isobit::bench::Workload& workload,
                      std::vector<isobit::bench::Contender>& peers) {
  using namespace isobit::bench;
  if (workload.work == Work::launch) return;
  if (workload.work == Work::matmul) return add_matmul_peers(workload, peers);
  if (workload.work == Work::convolution) return add_onednn_convolutions(workload, peers);
  if (workload.work == Work::fourier) return add_fourier_peers(workload, peers);
  if (workload.work == Work::rows) return peers.push_back(rows_peer(workload));
  if (workload.work == Work::random) return peers.push_back(random_peer(workload));
  if (workload.work == Work::function) return peers.push_back(function_peer(workload));
  if (workload.work == Work::sparse) {
    const bool factors = workload.op == "ilu0" || workload.op == "ic0";
    return peers.push_back(factors ? factor_peer(workload) : eigen_peer(workload));
  }
  peers.push_back(workload.work == Work::sum ? sum_peer(workload) : copy_peer(workload));
}
