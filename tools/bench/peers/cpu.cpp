// The CPU's peers: oneDNN, a plain SIMD sum, memcpy, libmvec, std::mt19937 and FFTW, each on
// OpenMP's threads.
#include <omp.h>
#include <sys/mman.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <cstring>
#include <memory>
#include <oneapi/dnnl/dnnl.hpp>
#include <random>
#include <set>

#include "tools/bench/peer.hpp"
#include "tools/bench/peers/fftw.hpp"
#include "tools/bench/peers/libmvec.hpp"

namespace isobit::bench {
namespace {

using Memory = std::shared_ptr<float[]>;

// On huge pages, as the CPU plugin's tensors are. Repeats `contents` to fill it.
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

template <class Run>
Contender contender(const char* name, int threads, Run run) {
  return {name,
          [=] {
            omp_set_num_threads(threads);
            run();
          },
          // OpenMP's idle threads spin for milliseconds.
          [] { omp_pause_resource_all(omp_pause_soft); }};
}

void add_matmul_peers(const Workload& work, std::vector<Contender>& peers) {
  const Memory a = allocate(work.a.size(), work.a);
  const Memory b = allocate(work.b.size(), work.b);
  const Memory c = allocate(work.a.size(), work.a);
  const int64_t side = work.size;
  peers.push_back(contender("oneDNN SGEMM", work.threads, [=, batches = work.batches] {
    const auto multiply = [&](int64_t at) {
      dnnl::sgemm('N', 'N', side, side, side, 1, a.get() + at, side, b.get() + at, side, 0,
                  c.get() + at, side);
    };
    if (batches == 1) return multiply(0);
#pragma omp parallel for
    for (int64_t batch = 0; batch < batches; ++batch) multiply(batch * side * side);
  }));

  omp_set_num_threads(work.threads);
  const dnnl::engine engine(dnnl::engine::kind::cpu, 0);
  const dnnl::memory::desc matrices({work.batches, side, side}, dnnl::memory::data_type::f32,
                                    dnnl::memory::format_tag::abc);
#if DNNL_VERSION_MAJOR >= 3
  const dnnl::matmul primitive({engine, matrices, matrices, matrices});
#else
  const dnnl::matmul primitive({dnnl::matmul::desc(matrices, matrices, matrices), engine});
#endif
  const std::unordered_map<int, dnnl::memory> arguments{
      {DNNL_ARG_SRC, {matrices, engine, a.get()}},
      {DNNL_ARG_WEIGHTS, {matrices, engine, b.get()}},
      {DNNL_ARG_DST, {matrices, engine, c.get()}}};
  const auto stream = std::make_shared<dnnl::stream>(engine);
  peers.push_back(contender("oneDNN matmul", work.threads, [=, owners = std::array{a, b, c}] {
    primitive.execute(*stream, arguments);
    stream->wait();
  }));
}

#ifdef __x86_64__
[[gnu::target_clones("avx512f", "avx2", "default")]]
#endif
float plain_sum(const float* terms, int64_t count) {
  using Vector = float __attribute__((vector_size(64), aligned(4)));
  std::array<float, 64> lanes{};
  Vector sums[4] = {};
  int64_t at = 0;
  for (; at + 64 <= count; at += 64) {
#pragma GCC unroll 4
    for (int64_t chain = 0; chain < 4; ++chain)
      sums[chain] += reinterpret_cast<const Vector*>(terms + at)[chain];
  }
  std::memcpy(lanes.data(), sums, sizeof sums);
  float total = 0;
  for (const float lane : lanes) total += lane;
  for (; at < count; ++at) total += terms[at];
  return total;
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
                    result = std::make_shared<float>()] {
                     float total = 0;
#pragma omp parallel reduction(+ : total)
                     {
                       const auto [first, length] = share_of(count);
                       total += plain_sum(terms.get() + first, length);
                     }
                     *result = total;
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
  if (workload.work == Work::matmul) return add_matmul_peers(workload, peers);
  if (workload.work == Work::fourier) return add_fourier_peers(workload, peers);
  if (workload.work == Work::random) return peers.push_back(random_peer(workload));
  if (workload.work == Work::function) return peers.push_back(function_peer(workload));
  peers.push_back(workload.work == Work::sum ? sum_peer(workload) : copy_peer(workload));
}
