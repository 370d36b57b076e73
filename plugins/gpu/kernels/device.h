/* What differs between CUDA and OpenCL C 1.2 in a kernel. The plain C++ branch only declares, so
 * that linters can read the kernels.
 *
 * A file of kernels is compiled once for each TYPE, the dtype of its inputs; for groups of GROUP
 * threads, a power of four; and with or without ISOBIT_NO_F64. */
#ifndef ISOBIT_PLUGINS_GPU_DEVICE_H
#define ISOBIT_PLUGINS_GPU_DEVICE_H

#include "plugins/common/maps.h"
#include "plugins/gpu/kernels/parameters.h"

#if defined(__OPENCL_C_VERSION__)

#define LOCAL __local
#define GROUP_VARIABLE __local
#define KERNEL_HEAD(groups_per_unit) \
  __kernel __attribute__((reqd_work_group_size(GROUP, 1, 1))) void
#define KERNEL_PARAMETERS(type) __constant type* parameters
#define THE_PARAMETERS parameters
ISOBIT_INLINE int thread_index(void) { return (int)get_local_id(0); }
ISOBIT_INLINE int64_t launch_group_index(void) { return (int64_t)get_group_id(0); }
ISOBIT_INLINE void synchronize(void) { barrier(CLK_LOCAL_MEM_FENCE); }
ISOBIT_INLINE void synchronize_memory(void) { barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE); }
ISOBIT_INLINE int take_ticket(LOCAL int* counter) { return atomic_inc(counter); }
ISOBIT_INLINE uint32_t count_arrival(GLOBAL uint32_t* count) { return atomic_inc(count); }
ISOBIT_INLINE void lower_to(GLOBAL uint32_t* word, uint32_t value) { atomic_min(word, value); }

#else

#define LOCAL
#define THE_PARAMETERS (&parameters)

#if defined(__CUDACC__)
#define GROUP_VARIABLE __shared__
#define KERNEL_HEAD(groups_per_unit) \
  extern "C" __global__ __launch_bounds__(GROUP, groups_per_unit) void
#define KERNEL_PARAMETERS(type) const __grid_constant__ type parameters
ISOBIT_INLINE int thread_index(void) { return (int)threadIdx.x; }
ISOBIT_INLINE int64_t launch_group_index(void) { return blockIdx.x; }
ISOBIT_INLINE void synchronize(void) { __syncthreads(); }
ISOBIT_INLINE void synchronize_memory(void) { __syncthreads(); }
ISOBIT_INLINE int take_ticket(int* counter) { return atomicAdd(counter, 1); }
ISOBIT_INLINE uint32_t count_arrival(uint32_t* count) { return atomicAdd(count, 1); }
ISOBIT_INLINE void lower_to(uint32_t* word, uint32_t value) { atomicMin(word, value); }
#else
#define GROUP_VARIABLE static
#define KERNEL_HEAD(groups_per_unit) inline void
#define KERNEL_PARAMETERS(type) const type& parameters
struct uint2 {
  uint32_t x, y;
};
struct uint4 {
  uint32_t x, y, z, w;
};
int thread_index();
int64_t launch_group_index();
void synchronize();
void synchronize_memory();
int take_ticket(int* counter);
uint32_t count_arrival(uint32_t* count);
void lower_to(uint32_t* word, uint32_t value);
#endif

#endif

/* Hopper can start a kernel while the one before it still runs, which hides most of the cost of a
 * kernel that has little to do. A step that the plan marks as overlapping must call
 * await_earlier_kernels before it touches a buffer. */
ISOBIT_INLINE void let_next_kernel_start(void) {
#if defined(__CUDACC__) && __CUDA_ARCH__ >= 900
  asm volatile("griddepcontrol.launch_dependents;");
#endif
}

ISOBIT_INLINE void await_earlier_kernels(void) {
#if defined(__CUDACC__) && __CUDA_ARCH__ >= 900
  asm volatile("griddepcontrol.wait;" : : : "memory");
#endif
}

/* Ends a kernel that has nothing to do, where `condition` is the same in the whole group. It is
 * only a short cut, since OpenCL drivers copy all that follows a barrier which may be skipped. */
#ifdef __CUDACC__
#define MAY_LEAVE_IF(condition) \
  if (condition) return
#else
#define MAY_LEAVE_IF(condition)
#endif

/* GROUPS_MEET says that a group can read what others of its kernel wrote, with this on both sides
 * of an atomic count. OpenCL 1.2 does not promise that. */
#if defined(__CUDACC__)
#define GROUPS_MEET
ISOBIT_INLINE void fence_device(void) { __threadfence(); }
#elif defined(GROUPS_MEET)
ISOBIT_INLINE void fence_device(void) {
#ifdef HAS_PTX
  asm volatile("membar.gl;" : : : "memory");
#else
  mem_fence(CLK_GLOBAL_MEM_FENCE);
#endif
}
#endif

#ifdef GROUPS_MEET
/* Only for a count that groups will reach which have already started. */
ISOBIT_INLINE void await_count(GLOBAL const volatile uint32_t* count, uint32_t value) {
  ISOBIT_ROLLED while (*count != value) {}
  fence_device();
}
#endif

/* Into the cache that all compute units share, so the value may still change. */
ISOBIT_INLINE void prefetch_into_cache(GLOBAL const uint8_t* address) {
#if defined(__CUDACC__)
  asm volatile("prefetch.global.L2 [%0];" : : "l"(__cvta_generic_to_global(address)));
#endif
}

/* Every kernel has this signature, so that a backend needs to know none of them.
 * `groups_per_unit` is how many groups should fit on a compute unit at once. */
#define KERNEL(name, type, groups_per_unit)                                               \
  KERNEL_HEAD(groups_per_unit)                                                            \
  name(KERNEL_PARAMETERS(type), int64_t first_group, GLOBAL uint8_t* a, int64_t a_offset, \
       GLOBAL uint8_t* b, int64_t b_offset, GLOBAL uint8_t* c, int64_t c_offset,          \
       GLOBAL uint8_t* output, int64_t output_offset, GLOBAL uint8_t* workspace,          \
       int64_t workspace_offset)

/* In place of a file's kernels, in a build that has no use for them. No compiler takes none. */
#define NO_KERNELS \
  KERNEL(none, int64_t, 1) {}

/* The threads of a group, as a square. */
#define SIDE (GROUP >= 256 ? 16 : GROUP >= 64 ? 8 : GROUP >= 16 ? 4 : GROUP >= 4 ? 2 : 1)

/* A kernel's arguments, with the offsets applied. */
typedef struct Launch {
  int64_t group;
  GLOBAL const uint8_t* a;
  GLOBAL const uint8_t* b;
  GLOBAL const uint8_t* c;
  GLOBAL uint8_t* output;
  GLOBAL uint8_t* workspace;
} Launch;

#define THE_LAUNCH                                                                \
  {                                                                               \
    first_group + launch_group_index(), a + a_offset, b + b_offset, c + c_offset, \
        output + output_offset, workspace + workspace_offset                      \
  }

/* `record` is its place in the workspace. */
ISOBIT_INLINE void record_fault(Launch launch, int64_t record, int64_t element) {
  lower_to((GLOBAL uint32_t*)(launch.workspace + record) + (element >> FAULT_BITS),
           (uint32_t)element & ((1u << FAULT_BITS) - 1));
}

#endif
