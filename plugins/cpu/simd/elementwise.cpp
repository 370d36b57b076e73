// add, mul and cast of f32, f16 and bf16 on dense runs. f16 goes through f32: with 24 >= 2 * 11 + 2
// bits, rounding twice gives what rounding once does.
#include "plugins/cpu/simd/targets.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "plugins/cpu/simd/elementwise.cpp"
#include <hwy/foreach_target.h>

#include "plugins/cpu/simd/bf16-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace isobit::cpu::HWY_NAMESPACE {
namespace {

using Halves = hn::Rebind<uint16_t, Singles>;
using SignedWords = hn::RebindToSigned<Singles>;

constexpr bool converts_f16 =
    HWY_TARGET == HWY_AVX2 || HWY_TARGET == HWY_AVX3 || HWY_TARGET == HWY_NEON;

template <Dtype dtype>
using Stored = std::conditional_t<dtype == ISOBIT_F32, float, uint16_t>;

HWY_INLINE auto below(WordVector x, int32_t limit) {
  return hn::RebindMask(Words(), hn::BitCast(SignedWords(), x) < hn::Set(SignedWords(), limit));
}

template <Dtype dtype>
HWY_INLINE SingleVector load(const Stored<dtype>* values) {
  if constexpr (dtype == ISOBIT_F32) {
    return hn::LoadU(Singles(), values);
  } else if constexpr (dtype == ISOBIT_F16 && converts_f16) {
    return hn::PromoteTo(
        Singles(), hn::BitCast(hn::Rebind<hwy::float16_t, Singles>(), hn::LoadU(Halves(), values)));
  } else {
    const WordVector bits = hn::PromoteTo(Words(), hn::LoadU(Halves(), values));
    if constexpr (dtype == ISOBIT_BF16) return singles_of(hn::ShiftLeft<16>(bits));
    const WordVector magnitude = bits & word(0x7FFF);
    const WordVector rebiased = hn::ShiftLeft<13>(magnitude) + word(112 << 23);
    const SingleVector least_normal = hn::Set(Singles(), 0x1p-14F);
    const WordVector subnormal = bits_of(singles_of(rebiased + word(1 << 23)) - least_normal);
    const WordVector finite = hn::IfThenElse(below(magnitude, 0x400), subnormal, rebiased);
    const WordVector value =
        hn::IfThenElse(below(magnitude, 0x7C00), finite, rebiased + word(112 << 23));
    return singles_of(value | hn::ShiftLeft<16>(bits ^ magnitude));
  }
}

// Rounds to nearest, and makes every NaN the canonical one.
template <Dtype dtype>
HWY_INLINE auto narrow(SingleVector x) {
  x = hn::IfThenElse(x == x, x, singles_of(word(0x7FC00000)));
  const WordVector bits = bits_of(x);
  if constexpr (dtype == ISOBIT_F32) {
    return x;
  } else if constexpr (dtype == ISOBIT_BF16) {
    const WordVector rounded =
        hn::ShiftRight<16>(bits + word(0x7FFF) + (hn::ShiftRight<16>(bits) & word(1)));
    return hn::DemoteTo(Halves(), hn::BitCast(SignedWords(), rounded));
  } else if constexpr (converts_f16) {
    return hn::BitCast(Halves(), hn::DemoteTo(hn::Rebind<hwy::float16_t, Singles>(), x));
  } else {
    const WordVector magnitude = bits & word(0x7FFFFFFF);
    // Beside 0.5, the last place of f32 is that of f16's subnormals.
    const SingleVector half = hn::Set(Singles(), 0.5F);
    const WordVector subnormal = bits_of(singles_of(magnitude) + half) - bits_of(half);
    const WordVector normal = hn::ShiftRight<13>(magnitude - word(112 << 23) + word(0xFFF) +
                                                 (hn::ShiftRight<13>(magnitude) & word(1)));
    const WordVector finite =
        hn::IfThenElse(below(magnitude, 113 << 23), subnormal, hn::Min(normal, word(0x7C00)));
    const WordVector rounded = hn::IfThenElse(below(magnitude, 0x7FC00000), finite, word(0x7E00));
    return hn::DemoteTo(Halves(),
                        hn::BitCast(SignedWords(), rounded | hn::ShiftRight<16>(bits ^ magnitude)));
  }
}

// A step turns one vector's worth of inputs into one of outputs.
template <Map map, Dtype dtype, Dtype out_dtype>
struct FloatStep {
  using In = Stored<dtype>;
  using Tag = hn::Rebind<Stored<out_dtype>, Singles>;
  static constexpr bool is_binary = map != MAP_CAST;
  static HWY_INLINE auto compute(const In* a, const In* b) {
    if constexpr (map == MAP_ADD) return narrow<out_dtype>(load<dtype>(a) + load<dtype>(b));
    if constexpr (map == MAP_MUL) return narrow<out_dtype>(load<dtype>(a) * load<dtype>(b));
    if constexpr (map == MAP_CAST) return narrow<out_dtype>(load<dtype>(a));
  }
};

template <Map map>
struct Bf16Step {
  using In = int16_t;
  using Tag = bf16::Tag;
  static constexpr bool is_binary = true;
  static HWY_INLINE auto compute(const In* a, const In* b) {
    if constexpr (map == MAP_ADD) return bf16::add(hn::LoadU(Tag(), a), hn::LoadU(Tag(), b));
    if constexpr (map == MAP_MUL) return bf16::mul(hn::LoadU(Tag(), a), hn::LoadU(Tag(), b));
  }
};

template <class Step>
struct Runner {
  using In = typename Step::In;
  using Tag = typename Step::Tag;
  using Out = hn::TFromD<Tag>;
  static constexpr int64_t lanes = hn::MaxLanes(Tag());
  static constexpr int64_t vector_bytes = lanes * sizeof(Out);
  static constexpr int64_t prefetch_distance = 2048 / sizeof(In);

  static HWY_NOINLINE void partial(const In* a, const In* b, Out* out, int64_t count) {
    std::array<In, lanes> some_a{};
    std::array<In, lanes> some_b{};
    std::array<Out, lanes> result{};
    std::copy_n(a, count, some_a.begin());
    std::copy_n(b, count, some_b.begin());
    hn::StoreU(Step::compute(some_a.data(), some_b.data()), Tag(), result.data());
    std::copy_n(result.begin(), count, out);
  }

  static void run(const std::byte* raw_a, const std::byte* raw_b, std::byte* raw_out, int64_t count,
                  bool stream) {
    const auto* a = reinterpret_cast<const In*>(raw_a);
    const auto* b = Step::is_binary ? reinterpret_cast<const In*>(raw_b) : a;
    auto* out = reinterpret_cast<Out*>(raw_out);
    int64_t at = 0;
    // A streaming store writes at least 16 aligned bytes.
    if (vector_bytes >= 16 && stream && count >= lanes) {
      at = static_cast<int64_t>(-reinterpret_cast<uintptr_t>(out) % vector_bytes / sizeof(Out));
      if (at > 0) partial(a, b, out, at);
      for (; at + lanes <= count; at += lanes) {
        prefetch_far(a + at + prefetch_distance);
        if (Step::is_binary) prefetch_far(b + at + prefetch_distance);
        hn::Stream(Step::compute(a + at, b + at), Tag(), out + at);
      }
    }
    for (; at + lanes <= count; at += lanes) {
      prefetch_far(a + at + prefetch_distance);
      if (Step::is_binary) prefetch_far(b + at + prefetch_distance);
      prefetch_far(out + at + prefetch_distance);
      hn::StoreU(Step::compute(a + at, b + at), Tag(), out + at);
    }
    if (at < count) partial(a + at, b + at, out + at, count - at);
  }
};

// The tables run over the codes from ISOBIT_F32 to ISOBIT_BF16.
using ByDtype = std::array<MapKernel, 3>;

template <Dtype dtype>
constexpr ByDtype casts_from{Runner<FloatStep<MAP_CAST, dtype, ISOBIT_F32>>::run,
                             Runner<FloatStep<MAP_CAST, dtype, ISOBIT_F16>>::run,
                             Runner<FloatStep<MAP_CAST, dtype, ISOBIT_BF16>>::run};

template <Map map>
constexpr ByDtype binary{Runner<FloatStep<map, ISOBIT_F32, ISOBIT_F32>>::run,
                         Runner<FloatStep<map, ISOBIT_F16, ISOBIT_F16>>::run,
                         Runner<Bf16Step<map>>::run};

MapKernel select(Map map, Dtype dtype, Dtype out_dtype) {
  static constexpr std::array casts{casts_from<ISOBIT_F32>, casts_from<ISOBIT_F16>,
                                    casts_from<ISOBIT_BF16>};
  const Dtype from = dtype - ISOBIT_F32;
  const Dtype to = out_dtype - ISOBIT_F32;
  if (std::max(from, to) >= casts.size()) return nullptr;
  if (map == MAP_CAST) return casts[from][to];
  return map == MAP_ADD ? binary<MAP_ADD>[from] : map == MAP_MUL ? binary<MAP_MUL>[from] : nullptr;
}

}  // namespace

constexpr ElementwiseKernels elementwise_table{select};

}  // namespace isobit::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace isobit::cpu {
const ElementwiseKernels* elementwise_kernels(int64_t target) {
  return ISOBIT_FOR_TARGET(target, elementwise_table);
}
}  // namespace isobit::cpu
#endif
