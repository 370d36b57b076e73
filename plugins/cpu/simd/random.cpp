// Philox on vectors. The distributions are loops with no branch, which the compiler turns into
// vectors for each instruction set.
#include "plugins/cpu/simd/random.hpp"

#include <isobit/arithmetic/philox.h>
#include <isobit/arithmetic/random.h>

#include "plugins/cpu/simd/targets.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "plugins/cpu/simd/random.cpp"
#include <hwy/foreach_target.h>

#include "plugins/cpu/simd/vectors-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace isobit::cpu::HWY_NAMESPACE {
namespace {

#if HWY_TARGET == HWY_SCALAR || HWY_TARGET == HWY_EMU128

void generate(uint64_t seed, uint64_t first_block, int64_t blocks, uint32_t* words) {
  for (int64_t block = 0; block < plugin::round_up(blocks, random_step); ++block)
    std::ranges::copy(isobit_philox(seed, first_block + block).words, words + 4 * block);
}

#else

// Each word lies in the lower half of a lane, where a product of 64 bits takes it from. The upper
// half holds rubbish.
using Longs = hn::RebindToUnsigned<Doubles>;
using LongVector = hn::Vec<Longs>;

HWY_INLINE LongVector times(LongVector x, uint32_t factor) {
  return hn::MulEven(hn::BitCast(Words(), x), word(factor));
}

HWY_INLINE LongVector joined(LongVector low, LongVector high) {
  return hn::BitCast(Longs(), hn::OddEven(hn::BitCast(Words(), hn::ShiftLeft<32>(high)),
                                          hn::BitCast(Words(), low)));
}

void generate(uint64_t seed, uint64_t first_block, int64_t blocks, uint32_t* words) {
  // A round waits for the one before, so two vectors of blocks go side by side.
  constexpr int64_t ways = 2;
  const Longs tag;
  LongVector keys[ISOBIT_PHILOX_ROUNDS][2];
  for (int round = 0; round < ISOBIT_PHILOX_ROUNDS; ++round) {
    for (const int half : {0, 1})
      keys[round][half] = hn::Set(tag, isobit_philox_key(seed, round, half));
  }
  LongVector counter = hn::Iota(tag, 0) + hn::Set(tag, first_block);
  const int64_t end = plugin::round_up(blocks, random_step);
  for (int64_t block = 0; block < end; block += ways * double_lanes) {
    LongVector state[ways][4];
    ISOBIT_UNROLLED for (auto& x : state) {
      x[0] = counter;
      x[1] = hn::ShiftRight<32>(counter);
      x[2] = x[3] = hn::Zero(tag);
      counter = counter + hn::Set(tag, double_lanes);
    }
    ISOBIT_UNROLLED for (const auto& key : keys) {
      ISOBIT_UNROLLED for (auto& x : state) {
        const LongVector first = times(x[0], ISOBIT_PHILOX_FACTOR_0);
        const LongVector second = times(x[2], ISOBIT_PHILOX_FACTOR_1);
        x[0] = hn::ShiftRight<32>(second) ^ (x[1] ^ key[0]);
        x[1] = second;
        x[2] = hn::ShiftRight<32>(first) ^ (x[3] ^ key[1]);
        x[3] = first;
      }
    }
    ISOBIT_UNROLLED for (int64_t way = 0; way < ways; ++way) {
      const auto& x = state[way];
      hn::StoreInterleaved2(joined(x[0], x[1]), joined(x[2], x[3]), tag,
                            reinterpret_cast<uint64_t*>(words + 4 * (block + way * double_lanes)));
    }
  }
}

#endif

// Bits is that of f32 or f64.
template <Map map, class Bits>
HWY_FLATTEN void distribute(const uint32_t* HWY_RESTRICT words, int64_t blocks, Dtype dtype,
                            void* HWY_RESTRICT values) {
  constexpr int64_t per_step = random_step * sizeof(isobit_philox_block) / sizeof(Bits);
  for (int64_t step = 0; step * random_step < blocks; ++step) {
    const Bits* x = reinterpret_cast<const Bits*>(words) + step * per_step;
    Bits* y = static_cast<Bits*>(values) + step * per_step;
    if constexpr (map == MAP_RANDOM_UNIFORM) {
      for (int64_t at = 0; at < per_step; ++at) {
        y[at] =
            sizeof(Bits) == 8 ? isobit_uniform_double(x[at]) : isobit_uniform_single(dtype, x[at]);
      }
    } else {
      for (int64_t at = 0; at < per_step; at += 2) {
        const isobit_normal_pair pair = sizeof(Bits) == 8 ? isobit_normal_doubles(x[at], x[at + 1])
                                                          : isobit_normal_singles(x[at], x[at + 1]);
        y[at] = pair.first;
        y[at + 1] = pair.second;
      }
    }
  }
}

template <Map map>
Distribution distribution_in(Dtype dtype) {
  return dtype == ISOBIT_F64 ? distribute<map, uint64_t> : distribute<map, uint32_t>;
}

Distribution select(Map map, Dtype dtype) {
  if (map == MAP_RANDOM_BITS) return nullptr;
  return map == MAP_RANDOM_UNIFORM ? distribution_in<MAP_RANDOM_UNIFORM>(dtype)
                                   : distribution_in<MAP_RANDOM_NORMAL>(dtype);
}

}  // namespace

constexpr RandomKernels random_table{generate, select};

}  // namespace isobit::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace isobit::cpu {
const RandomKernels* random_kernels(int64_t target) {
  return ISOBIT_FOR_TARGET(target, random_table);
}
}  // namespace isobit::cpu
#endif
