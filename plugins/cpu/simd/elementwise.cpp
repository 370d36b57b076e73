// The commonest arithmetic and casts on dense runs, each in one loop. f16 goes through f32: with
// 24 >= 2 * 11 + 2 bits, rounding twice gives what rounding once does.
#include "plugins/cpu/simd/targets.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "plugins/cpu/simd/elementwise.cpp"
#include <hwy/foreach_target.h>

#include "plugins/cpu/simd/bf16-inl.hpp"
#include "plugins/cpu/simd/f8_product-inl.hpp"
#include "plugins/cpu/simd/long_elements-inl.hpp"
#include "plugins/cpu/simd/small_floats-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace isobit::cpu::HWY_NAMESPACE {
namespace {

// A step turns one vector's worth of inputs into one of outputs.
template <Map map, Dtype dtype, Dtype out_dtype>
struct FloatStep {
  using In = Stored<dtype>;
  using Tag = hn::Rebind<Stored<out_dtype>, Singles>;
  static constexpr bool is_binary = map != MAP_CAST;
  static HWY_INLINE auto compute(const In* a, const In* b) {
    if constexpr (is_binary) {
      return narrow<out_dtype>(operate<map>(load<dtype>(a), load<dtype>(b)));
    } else {
      return narrow<out_dtype>(load<dtype>(a));
    }
  }
};

template <Map map>
struct Bf16Step {
  using In = int16_t;
  using Tag = bf16::Tag;
  static constexpr bool is_binary = true;
  static HWY_INLINE auto compute(const In* a, const In* b) {
    const bf16::Vector x = hn::LoadU(Tag(), a);
    const bf16::Vector y = hn::LoadU(Tag(), b);
    if constexpr (map == MAP_ADD) return bf16::add(x, y);
    if constexpr (map == MAP_SUB) return bf16::add(x, y ^ hn::Set(Tag(), INT16_MIN));
    if constexpr (map == MAP_MUL) return bf16::mul(x, y);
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

  static HWY_INLINE void prefetch_inputs(const In* a, const In* b) {
    ISOBIT_UNROLLED for (int64_t line = 0; line < lanes; line += 64 / sizeof(In)) {
      prefetch_far(a + line + prefetch_distance);
      if (Step::is_binary) prefetch_far(b + line + prefetch_distance);
    }
  }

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
        prefetch_inputs(a + at, b + at);
        hn::Stream(Step::compute(a + at, b + at), Tag(), out + at);
      }
    }
    for (; at + lanes <= count; at += lanes) {
      prefetch_inputs(a + at, b + at);
      prefetch_far(out + at + prefetch_distance);
      hn::StoreU(Step::compute(a + at, b + at), Tag(), out + at);
    }
    if (at < count) partial(a + at, b + at, out + at, count - at);
  }
};

#if ISOBIT_IS_MAIN_TARGET
void pack_f4(const std::byte* a, const std::byte*, std::byte* out, int64_t count, bool stream) {
  Runner<small::Packing>::run(a, a, out, count / 2, stream);
  if (count % 2 == 1) {
    Runner<small::Narrowing<ISOBIT_F4E2M1>>::run(a + (count - 1) * sizeof(float), a,
                                                 out + count / 2, 1, false);
  }
}
#endif

// The tables run over the codes from ISOBIT_F32 to ISOBIT_BF16.
using ByDtype = std::array<MapKernel, 3>;

template <Dtype dtype>
constexpr ByDtype casts_from{Runner<FloatStep<MAP_CAST, dtype, ISOBIT_F32>>::run,
                             Runner<FloatStep<MAP_CAST, dtype, ISOBIT_F16>>::run,
                             Runner<FloatStep<MAP_CAST, dtype, ISOBIT_BF16>>::run};

template <Map map>
MapKernel binary(Dtype dtype) {
  switch (dtype) {
    case ISOBIT_F32: return Runner<FloatStep<map, ISOBIT_F32, ISOBIT_F32>>::run;
    case ISOBIT_F16: return Runner<FloatStep<map, ISOBIT_F16, ISOBIT_F16>>::run;
    case ISOBIT_BF16: return Runner<Bf16Step<map>>::run;
#if ISOBIT_IS_MAIN_TARGET
    case ISOBIT_F64: return Runner<DoubleStep<map>>::run;
    case ISOBIT_F8E4M3:
      return Runner<std::conditional_t<map == MAP_MUL, f8::ProductStep,
                                       small::Arithmetic<map, ISOBIT_F8E4M3>>>::run;
    case ISOBIT_F8E5M2: return Runner<small::Arithmetic<map, ISOBIT_F8E5M2>>::run;
    case ISOBIT_I64:
    case ISOBIT_U64: return Runner<LongStep<map>>::run;
#endif
    default: return nullptr;
  }
}

MapKernel cast(Dtype dtype, Dtype out_dtype) {
#if ISOBIT_IS_MAIN_TARGET
#define SMALL_CASTS(other)                                                                     \
  if (dtype == (other) && out_dtype == ISOBIT_F32) return Runner<small::Widening<other>>::run; \
  if (dtype == ISOBIT_F32 && out_dtype == (other)) return Runner<small::Narrowing<other>>::run;
  SMALL_CASTS(ISOBIT_F8E4M3)
  SMALL_CASTS(ISOBIT_F8E5M2)
  SMALL_CASTS(ISOBIT_F4E2M1)
#undef SMALL_CASTS
#endif
  static constexpr std::array casts{casts_from<ISOBIT_F32>, casts_from<ISOBIT_F16>,
                                    casts_from<ISOBIT_BF16>};
  const Dtype from = dtype - ISOBIT_F32;
  const Dtype to = out_dtype - ISOBIT_F32;
  return std::max(from, to) < casts.size() ? casts[from][to] : nullptr;
}

MapKernel select(Map map, Dtype dtype, Dtype out_dtype) {
  switch (map) {
    case MAP_CAST: return cast(dtype, out_dtype);
    case MAP_ADD: return binary<MAP_ADD>(dtype);
    case MAP_SUB: return binary<MAP_SUB>(dtype);
    case MAP_MUL: return binary<MAP_MUL>(dtype);
#if ISOBIT_IS_MAIN_TARGET
    case MAP_PACK: return dtype == ISOBIT_F32 ? pack_f4 : nullptr;
    case MAP_COMPLEX_MUL: return dtype == ISOBIT_F32 ? Runner<ComplexProductStep>::run : nullptr;
#endif
    default: return nullptr;
  }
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
