#include "host/mpi/pair_sums.hpp"

#include <isobit/arithmetic/hops.h>
#include <isobit/arithmetic/pair_sum.h>

#include <cmath>
#include <cstring>
#include <tuple>

// Every instruction set does the same IEEE operations on each element, in the same order. Clang
// cannot both clone and flatten a function.
#if defined(__x86_64__) && !defined(__clang__)
#define VECTOR_LOOPS __attribute__((target_clones("arch=x86-64-v4", "avx2", "default"), flatten))
#else
#define VECTOR_LOOPS __attribute__((flatten))
#endif

namespace isobit::mpi {
namespace {

template <Dtype dtype>
using BitsOf = std::conditional_t<dtype == ISOBIT_F64, uint64_t,
                                  std::conditional_t<dtype == ISOBIT_F32, uint32_t, uint16_t>>;

// As pointers, since the check of an array's index would keep a loop from becoming vectors.
auto rows_of(auto& sums) { return std::tuple(sums.high.data(), sums.low.data(), sums.lost.data()); }

// change(sum, index) gives each new sum.
template <class Change>
void change_each(PairSums& sums, Change change) {
  const auto [high, low, lost] = rows_of(sums);
  const int64_t count = sums.count;
  for (int64_t at = 0; at < count; ++at) {
    const isobit_pair_sum sum = change(isobit_pair_sum{high[at], low[at], lost[at]}, at);
    high[at] = sum.high;
    low[at] = sum.low;
    lost[at] = sum.lost;
  }
}

template <Dtype dtype>
void add_floats(PairSums& sums, const std::byte* terms) {
  change_each(sums, [=](isobit_pair_sum sum, int64_t at) {
    BitsOf<dtype> bits;
    std::memcpy(&bits, terms + at * sizeof bits, sizeof bits);
    return isobit_pair_add(
        sum, dtype == ISOBIT_F64 ? isobit_wide_of_bits(bits) : isobit_widen(dtype, bits));
  });
}

// False for the dtypes that it leaves to add_others.
VECTOR_LOOPS bool add_common(PairSums& sums, Dtype dtype, const std::byte* terms) {
  if (dtype == ISOBIT_F64) add_floats<ISOBIT_F64>(sums, terms);
  if (dtype == ISOBIT_F32) add_floats<ISOBIT_F32>(sums, terms);
  if (dtype == ISOBIT_F16) add_floats<ISOBIT_F16>(sums, terms);
  if (dtype == ISOBIT_BF16) add_floats<ISOBIT_BF16>(sums, terms);
  return dtype <= ISOBIT_BF16;
}

void add_others(PairSums& sums, Dtype dtype, const std::byte* terms) {
  change_each(sums, [=, bytes = element_bytes(dtype)](isobit_pair_sum sum, int64_t at) {
    uint64_t bits = 0;
    std::memcpy(&bits, terms + at * bytes, bytes);
    if (isobit_is_float(dtype)) return isobit_pair_add(sum, isobit_widen(dtype, bits));
    // An integer is two terms.
    const isobit_parts term = isobit_parts_of(dtype, bits);
    const double sign = term.negative ? -1 : 1;
    sum = isobit_pair_add(sum, sign * 0x1p32 * static_cast<uint32_t>(term.significand >> 32));
    return isobit_pair_add(sum, sign * static_cast<uint32_t>(term.significand));
  });
}

VECTOR_LOOPS void merge_rows(PairSums& sums, const double* high, const double* low,
                             const double* lost) {
  change_each(sums, [=](isobit_pair_sum sum, int64_t at) {
    return isobit_pair_merge(sum, {high[at], low[at], lost[at]});
  });
}

// Whether the sum is known exactly, in a form that round_exact takes.
bool is_exact(Dtype out_dtype, double high, double low, double lost) {
  if (out_dtype != ISOBIT_F64) return (low == 0) & (lost == 0);
  return (lost == 0) & (std::fabs(high) + std::fabs(low) < 0x1p1022);
}

// Returns how many of the outputs are wrong, since their sums are not exact.
template <Dtype dtype, bool divides>
int64_t round_exact(const PairSums& sums, double divisor, std::byte* outputs) {
  const int64_t count = sums.count;
  const auto [highs, low, lost] = rows_of(sums);
  int64_t inexact = 0;
  for (int64_t at = 0; at < count; ++at) {
    const double high = highs[at];
    inexact += is_exact(dtype, high, low[at], lost[at]) ? 0 : 1;
    const BitsOf<dtype> bits = dtype == ISOBIT_F64
                                   ? isobit_bits_of_wide(high + low[at])
                                   : isobit_narrow(dtype, divides ? high / divisor : high);
    std::memcpy(outputs + at * sizeof bits, &bits, sizeof bits);
  }
  return inexact;
}

template <Dtype dtype>
int64_t round_exact(const PairSums& sums, uint64_t divisor, std::byte* outputs) {
  return divisor == 1 ? round_exact<dtype, false>(sums, 1, outputs)
                      : round_exact<dtype, true>(sums, static_cast<double>(divisor), outputs);
}

VECTOR_LOOPS int64_t round_common(const PairSums& sums, Dtype dtype, uint64_t divisor,
                                  std::byte* outputs) {
  if (dtype == ISOBIT_F64) return round_exact<ISOBIT_F64, false>(sums, 1, outputs);
  if (dtype == ISOBIT_F32) return round_exact<ISOBIT_F32>(sums, divisor, outputs);
  if (dtype == ISOBIT_F16) return round_exact<ISOBIT_F16>(sums, divisor, outputs);
  return round_exact<ISOBIT_BF16>(sums, divisor, outputs);
}

bool decide_one(const Rounding& rounding, isobit_pair_sum sum, uint64_t divisor, uint64_t& bits) {
  const Dtype dtype = rounding.out_dtype;
  if (!rounding.has_f64 && !std::isfinite(sum.high)) {
    // Nothing has overflowed, so the terms made it so, and do in any order.
    bits = rounding.relu && sum.high < 0 ? 0 : isobit_round_wide(dtype, sum.high);
  } else if (!isobit_pair_decide(dtype, sum, divisor, &bits)) {
    return false;
  }
  if (rounding.relu) bits = isobit_relu(dtype, bits);
  if (dtype == ISOBIT_F4E2M1) bits = isobit_round_wide(ISOBIT_F8E4M3, isobit_widen(dtype, bits));
  return true;
}

}  // namespace

PairSums::PairSums(int64_t elements) : count(elements) {
  for (Row* row : {&high, &low, &lost}) std::fill_n(row->begin(), count, 0);
}

void PairSums::add(Dtype dtype, const std::byte* terms) {
  if (!add_common(*this, dtype, terms)) add_others(*this, dtype, terms);
}

void PairSums::add_rounded(const double* sums, bool may_underflow) {
  add_common(*this, ISOBIT_F64, reinterpret_cast<const std::byte*>(sums));
  const double underflow = may_underflow ? 0x1p-1074 : 0;
  for (int64_t at = 0; at < count; ++at) lost[at] += std::fabs(sums[at]) * 0x1p-53 + underflow;
}

void PairSums::merge(const double* other_high, const double* other_low, const double* other_lost) {
  merge_rows(*this, other_high, other_low, other_lost);
}

int64_t PairSums::decide(const Rounding& rounding, uint64_t divisor, std::byte* outputs,
                         int64_t first, int64_t* undecided) const {
  const Dtype dtype = rounding.out_dtype;
  const bool is_common = dtype <= ISOBIT_BF16 && !rounding.relu &&
                         (dtype == ISOBIT_F64 ? divisor == 1 : divisor >> 28 == 0);
  if (is_common && round_common(*this, dtype, divisor, outputs) == 0) return 0;
  const int64_t bytes = element_bytes(dtype);
  int64_t listed = 0;
  for (int64_t at = 0; at < count; ++at) {
    if (is_common && is_exact(dtype, high[at], low[at], lost[at])) continue;
    uint64_t bits = 0;
    if (!decide_one(rounding, {high[at], low[at], lost[at]}, divisor, bits))
      undecided[listed++] = first + at;
    std::memcpy(outputs + at * bytes, &bits, bytes);
  }
  return listed;
}

}  // namespace isobit::mpi
