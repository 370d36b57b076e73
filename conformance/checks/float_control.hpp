// The calling thread's rounding mode and flush-to-zero.
#pragma once

#include <cfenv>
#include <cstdint>
#include <utility>

#ifdef __x86_64__
#include <xmmintrin.h>
#endif

namespace isobit::conformance {

// The vector unit's control register, without its status flags.
#if defined(__x86_64__)
inline constexpr uint64_t flush_bits = 0x8040;
inline uint64_t control_register() { return _mm_getcsr() & ~0x3FU; }
inline void set_control_register(uint64_t value) { _mm_setcsr(static_cast<uint32_t>(value)); }
#elif defined(__aarch64__)
inline constexpr uint64_t flush_bits = 1U << 24;
inline uint64_t control_register() {
  uint64_t value = 0;
  asm volatile("mrs %0, fpcr" : "=r"(value));
  return value;
}
inline void set_control_register(uint64_t value) { asm volatile("msr fpcr, %0" : : "r"(value)); }
#else
#error "flush-to-zero cannot be set on this processor"
#endif

// On x86-64, fegetround reads another unit than the one that computes.
inline std::pair<uint64_t, int> float_control() { return {control_register(), std::fegetround()}; }

class ChangedFloatControl {
 public:
  ChangedFloatControl(int rounding, bool flushes) {
    std::fegetenv(&saved_);
    std::fesetround(rounding);
    if (flushes) set_control_register(control_register() | flush_bits);
  }
  ChangedFloatControl(const ChangedFloatControl&) = delete;
  ChangedFloatControl& operator=(const ChangedFloatControl&) = delete;
  ~ChangedFloatControl() { std::fesetenv(&saved_); }

 private:
  std::fenv_t saved_{};
};

}  // namespace isobit::conformance
