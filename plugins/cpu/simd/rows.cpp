#include "plugins/cpu/simd/rows.hpp"

#include "plugins/cpu/simd/targets.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "plugins/cpu/simd/rows.cpp"
#include <hwy/foreach_target.h>

#include "plugins/cpu/simd/vectors-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace isobit::cpu::HWY_NAMESPACE {
namespace {

// Independent results, to cover an instruction's latency.
constexpr int64_t chains = 4;

float maximum(const float* x, int64_t count) {
  std::array<SingleVector, chains> most;
  most.fill(hn::Set(Singles(), x[0]));
  int64_t at = 0;
  for (; at + chains * single_lanes <= count; at += chains * single_lanes) {
#pragma GCC unroll 4
    for (int64_t chain = 0; chain < chains; ++chain) {
      prefetch_far(x + count + at + chain * single_lanes);
      most[chain] = hn::Max(most[chain], hn::LoadU(Singles(), x + at + chain * single_lanes));
    }
  }
  float result = hn::GetLane(
      hn::MaxOfLanes(Singles(), hn::Max(hn::Max(most[0], most[1]), hn::Max(most[2], most[3]))));
  for (; at < count; ++at) result = std::max(result, x[at]);
  return result;
}

void subtract(const float* x, float amount, int64_t count, float* result) {
#pragma omp simd
  for (int64_t at = 0; at < count; ++at) result[at] = x[at] - amount;
}

// No partial sum exceeds the last, and each term passes through `depth` additions at most.
isobit_estimate squares(const float* x, int64_t count) {
  constexpr int64_t step = chains * double_lanes;
  std::array<DoubleVector, chains> sums;
  sums.fill(wide(0));
  int64_t at = 0;
  for (; at + step <= count; at += step) {
#pragma GCC unroll 4
    for (int64_t chain = 0; chain < chains; ++chain) {
      const DoubleVector term = load_widened(x + at + chain * double_lanes);
      sums[chain] = hn::MulAdd(term, term, sums[chain]);
    }
  }
  double sum = hn::GetLane(hn::SumOfLanes(Doubles(), (sums[0] + sums[1]) + (sums[2] + sums[3])));
  for (; at < count; ++at) sum += double{x[at]} * x[at];
  const int64_t depth = count / step + 2 * step;
  return {sum, sum * static_cast<double>(depth)};
}

HWY_INLINE float canonical(float x) { return x == x ? x : isobit_f32_of_bits(0x7FC00000); }

void divide(const float* x, float divisor, const float* gamma, const float* beta, int64_t count,
            float* result) {
  if (gamma == nullptr) {
#pragma omp simd
    for (int64_t at = 0; at < count; ++at) result[at] = canonical(x[at] / divisor);
    return;
  }
#pragma omp simd
  for (int64_t at = 0; at < count; ++at) {
    result[at] = canonical(fmaf(x[at] / divisor, gamma[at], beta[at]));
  }
}

}  // namespace

constexpr RowKernels row_table{maximum, subtract, squares, divide};

}  // namespace isobit::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace isobit::cpu {
const RowKernels* row_kernels(int64_t target) { return ISOBIT_FOR_TARGET(target, row_table); }
}  // namespace isobit::cpu
#endif
