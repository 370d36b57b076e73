// The instruction sets that the kernels are compiled for. Include this before Highway.
#pragma once

#ifdef __aarch64__
// Turns off Highway's choice at run time. It would compile NEON for processors with AES alone, and
// GCC then refuses to put its vectors in a std::array.
#define TOOLCHAIN_MISS_SYS_AUXV_H
#endif

#include <hwy/base.h>

#ifdef __SANITIZE_THREAD__
// Races do not depend on the instruction set.
#define ISOBIT_WANTED_TARGETS (HWY_SCALAR | HWY_EMU128 | HWY_AVX2 | HWY_NEON)
#else
#define ISOBIT_WANTED_TARGETS (HWY_SCALAR | HWY_EMU128 | HWY_SSE4 | HWY_AVX2 | HWY_AVX3 | HWY_NEON)
#endif
#define HWY_COMPILE_ALL_ATTAINABLE
#ifdef __x86_64__
#define HWY_DISABLED_TARGETS (~ISOBIT_WANTED_TARGETS)
#else
// The baseline there is a NEON target, which must stay. SVE's vectors cannot be kept in arrays.
#define HWY_DISABLED_TARGETS (HWY_SVE | HWY_SVE2 | HWY_SVE_256 | HWY_SVE2_128)
#endif

#include <hwy/detect_targets.h>

// The address of the object `name` in the namespace of `target`.
#define ISOBIT_FOR_TARGET(target, name)                                                           \
  ((target) == HWY_AVX3 ? static_cast<decltype(HWY_CHOOSE_FALLBACK(name))>(HWY_CHOOSE_AVX3(name)) \
   : (target) == HWY_AVX2                                                                         \
       ? static_cast<decltype(HWY_CHOOSE_FALLBACK(name))>(HWY_CHOOSE_AVX2(name))                  \
   : (target) == HWY_SSE4                                                                         \
       ? static_cast<decltype(HWY_CHOOSE_FALLBACK(name))>(HWY_CHOOSE_SSE4(name))                  \
   : (target) == HWY_NEON                                                                         \
       ? static_cast<decltype(HWY_CHOOSE_FALLBACK(name))>(HWY_CHOOSE_NEON(name))                  \
       : HWY_CHOOSE_FALLBACK(name))
