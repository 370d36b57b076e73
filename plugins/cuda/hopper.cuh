// Hopper's barriers, bulk copies and matrix units. An address is one in shared memory.
#pragma once

#include <cuda.h>

#include <cstdint>

namespace isobit::cuda::hopper {

__device__ inline uint32_t address_of(const void* shared) {
  return static_cast<uint32_t>(__cvta_generic_to_shared(shared));
}

__device__ inline void synchronize_cluster() {
  asm volatile("barrier.cluster.arrive; barrier.cluster.wait;" : : : "memory");
}

// Its phase ends when all have arrived, and all the expected bytes have too.
class Barrier {
 public:
  __device__ void start(int arrivals) {
    asm volatile("mbarrier.init.shared::cta.b64 [%0], %1;" : : "r"(address()), "r"(arrivals));
    asm volatile("fence.mbarrier_init.release.cluster;" : : : "memory");
  }
  __device__ void arrive_expecting(int bytes) {
    asm volatile("mbarrier.arrive.expect_tx.shared::cta.b64 _, [%0], %1;"
                 :
                 : "r"(address()), "r"(bytes)
                 : "memory");
  }
  // At this barrier's counterpart in that group of the cluster.
  __device__ void arrive_in(int group) {
    asm volatile(
        "{ .reg .b32 remote; mapa.shared::cluster.u32 remote, %0, %1;"
        "mbarrier.arrive.shared::cluster.b64 _, [remote]; }"
        :
        : "r"(address()), "r"(group)
        : "memory");
  }
  // For the end of a phase with this parity. The one before the first counts as odd.
  __device__ void await(uint32_t parity) {
    asm volatile(
        "{ .reg .pred ended; again: mbarrier.try_wait.parity.shared::cta.b64 ended, [%0], %1;"
        "@!ended bra again; }"
        :
        : "r"(address()), "r"(parity)
        : "memory");
  }
  __device__ uint32_t address() const { return address_of(&state_); }

 private:
  uint64_t state_;
};

__device__ inline void load_box(uint32_t target, const CUtensorMap& map, int first, int second,
                                Barrier& barrier) {
  asm volatile(
      "cp.async.bulk.tensor.2d.shared::cluster.global.mbarrier::complete_tx::bytes"
      " [%0], [%1, {%2, %3}], [%4];"
      :
      : "r"(target), "l"(&map), "r"(first), "r"(second), "r"(barrier.address())
      : "memory");
}

// A box of five axes, into the same place in both groups of a cluster.
__device__ inline void share_box(uint32_t target, const CUtensorMap& map, int first, int last,
                                 Barrier& barrier) {
  asm volatile(
      "cp.async.bulk.tensor.5d.shared::cluster.global.mbarrier::complete_tx::bytes"
      ".multicast::cluster [%0], [%1, {%2, 0, 0, 0, %3}], [%4], %5;"
      :
      : "r"(target), "l"(&map), "r"(first), "r"(last), "r"(barrier.address()), "h"(uint16_t{3})
      : "memory");
}

// Lines of 128 bytes, swizzled as a bulk copy leaves them.
__device__ inline uint64_t describe_lines(uint32_t address) {
  constexpr uint64_t eight_lines = 1024;
  return uint64_t{1} << 62 | eight_lines / 16 << 32 | 1 << 16 | (address & 0x3FFFF) / 16;
}

#define ISOBIT_4(at) \
  "+r"(sums[at]), "+r"(sums[(at) + 1]), "+r"(sums[(at) + 2]), "+r"(sums[(at) + 3])
#define ISOBIT_16(at) ISOBIT_4(at), ISOBIT_4((at) + 4), ISOBIT_4((at) + 8), ISOBIT_4((at) + 12)
#define ISOBIT_64(at) \
  ISOBIT_16(at), ISOBIT_16((at) + 16), ISOBIT_16((at) + 32), ISOBIT_16((at) + 48)

// Four warps start on 64 rows, 256 columns and 32 terms of i8. A thread's sums[4 * j + 2 * i + k]
// is in row 16 * warp + lane / 4 + 8 * i, and column 8 * j + 2 * (lane % 4) + k.
__device__ inline void start_product(int32_t (&sums)[128], uint64_t rows, uint64_t columns,
                                     bool adds) {
  asm volatile(
      "{ .reg .pred adds; setp.ne.b32 adds, %130, 0;"
      "wgmma.mma_async.sync.aligned.m64n256k32.s32.s8.s8 "
      "{%0, %1, %2, %3, %4, %5, %6, %7, %8, %9, %10, %11, %12, %13, %14, %15, %16, %17, %18, "
      "%19, %20, %21, %22, %23, %24, %25, %26, %27, %28, %29, %30, %31, %32, %33, %34, %35, "
      "%36, %37, %38, %39, %40, %41, %42, %43, %44, %45, %46, %47, %48, %49, %50, %51, %52, "
      "%53, %54, %55, %56, %57, %58, %59, %60, %61, %62, %63, %64, %65, %66, %67, %68, %69, "
      "%70, %71, %72, %73, %74, %75, %76, %77, %78, %79, %80, %81, %82, %83, %84, %85, %86, "
      "%87, %88, %89, %90, %91, %92, %93, %94, %95, %96, %97, %98, %99, %100, %101, %102, %103, "
      "%104, %105, %106, %107, %108, %109, %110, %111, %112, %113, %114, %115, %116, %117, "
      "%118, %119, %120, %121, %122, %123, %124, %125, %126, %127}, "
      "%128, %129, adds; }"
      : ISOBIT_64(0), ISOBIT_64(64)
      : "l"(rows), "l"(columns), "r"(adds ? 1 : 0));
}

__device__ inline void open_products() { asm volatile("wgmma.fence.sync.aligned;" : : : "memory"); }

__device__ inline void close_products() {
  asm volatile("wgmma.commit_group.sync.aligned;" : : : "memory");
}

__device__ inline void await_earlier_products() {
  asm volatile("wgmma.wait_group.sync.aligned 1;" : : : "memory");
}

__device__ inline void await_all_products(int32_t (&sums)[128]) {
  asm volatile("wgmma.wait_group.sync.aligned 0;" : ISOBIT_64(0), ISOBIT_64(64) : : "memory");
}

#undef ISOBIT_64
#undef ISOBIT_16
#undef ISOBIT_4

}  // namespace isobit::cuda::hopper
