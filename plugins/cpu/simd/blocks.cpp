// The elementwise maps that need no vector code of their own. Each is a loop of a fixed length with
// no branch, which the compiler turns into vectors for each instruction set.
#include <isobit/arithmetic/cast.h>
#include <isobit/arithmetic/products.h>

#include <isobit/cpp/types.hpp>

#include "plugins/cpu/simd/targets.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "plugins/cpu/simd/blocks.cpp"
#include <hwy/foreach_target.h>

#include "plugins/cpu/simd/vectors-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace isobit::cpu::HWY_NAMESPACE {
namespace {

template <size_t bytes>
using Unsigned = TypeOf<ISOBIT_U8 + std::countr_zero(bytes)>;

template <Dtype dtype>
using Bits = Unsigned<sizeof(TypeOf<dtype == ISOBIT_ODD_F32 ? ISOBIT_F32 : dtype>)>;

#define BLOCK_KERNEL(name, A, B, Out, expression)                               \
  HWY_FLATTEN void name(const void* HWY_RESTRICT a, const void* HWY_RESTRICT b, \
                        const void* HWY_RESTRICT c, void* HWY_RESTRICT out,     \
                        [[maybe_unused]] BlockConstants constants) {            \
    for (int64_t at = 0; at < block_elements; ++at) {                           \
      [[maybe_unused]] const A x = static_cast<const A*>(a)[at];                \
      [[maybe_unused]] const B y = static_cast<const B*>(b)[at];                \
      [[maybe_unused]] const B z = static_cast<const B*>(c)[at];                \
      static_cast<Out*>(out)[at] = static_cast<Out>(expression);                \
    }                                                                           \
  }

template <Dtype from, Dtype to, bool saturate>
BLOCK_KERNEL(hop, Bits<from>, Bits<from>, Bits<to>, isobit_hop(from, to, saturate, x))

template <class T>
BLOCK_KERNEL(mask, T, T, T, (x & static_cast<T>(constants.keep)) ^ static_cast<T>(constants.flip))

template <class T>
BLOCK_KERNEL(where, uint8_t, T, T, x != 0 ? y : z)

BLOCK_KERNEL(fma_to_odd, uint32_t, uint32_t, uint32_t,
             isobit_single_to_odd(isobit_fma_to_odd(x, y, z)))

    template <Map map, class T>
    HWY_INLINE T on_integers(T x, T y, T z) {
  // Wraps, as the promoted type would not.
  using Wide = std::conditional_t<sizeof(T) == 8, uint64_t, uint32_t>;
  if constexpr (map == MAP_ADD) return static_cast<T>(Wide(x) + Wide(y));
  if constexpr (map == MAP_SUB) return static_cast<T>(Wide(x) - Wide(y));
  if constexpr (map == MAP_MUL) return static_cast<T>(Wide(x) * Wide(y));
  if constexpr (map == MAP_FMA) return static_cast<T>(Wide(x) * Wide(y) + Wide(z));
  if constexpr (map == MAP_NEG) return static_cast<T>(0 - Wide(x));
  if constexpr (map == MAP_ABS) return std::max(x, static_cast<T>(0 - Wide(x)));
  if constexpr (map == MAP_RELU) return std::max(x, T{0});
  if constexpr (map == MAP_MAXIMUM) return std::max(x, y);
  if constexpr (map == MAP_MINIMUM) return std::min(x, y);
  if constexpr (map == MAP_DIV && sizeof(T) <= 2) {
    // The quotient is too far from the next whole number to round up to it.
    const auto quotient =
        static_cast<int32_t>(static_cast<float>(x) / static_cast<float>(y == 0 ? 1 : y));
    return static_cast<T>(y == 0 ? 0 : quotient);
  } else if constexpr (map == MAP_DIV) {
    if (std::is_signed_v<T> && y == T(-1)) return static_cast<T>(0 - Wide(x));
    return y == 0 ? 0 : x / y;
  }
}

template <Map map, class T>
HWY_INLINE T on_floats(T x, T y, T z) {
  const auto x_bits = std::bit_cast<Unsigned<sizeof(T)>>(x);
  const auto y_bits = std::bit_cast<Unsigned<sizeof(T)>>(y);
  // Where x or y is NaN, and for the two zeros.
  const T tied = x != y ? Traits<T>::nan()
                        : std::bit_cast<T>(map == MAP_MAXIMUM ? x_bits & y_bits : x_bits | y_bits);
  if constexpr (map == MAP_ADD) return x + y;
  if constexpr (map == MAP_SUB) return x - y;
  if constexpr (map == MAP_MUL) return x * y;
  if constexpr (map == MAP_DIV) return x / y;
  if constexpr (map == MAP_FMA) return std::fma(x, y, z);
  if constexpr (map == MAP_MAXIMUM) return x > y ? x : y > x ? y : tied;
  if constexpr (map == MAP_MINIMUM) return x < y ? x : y < x ? y : tied;
  if constexpr (map == MAP_RELU) return x <= 0 ? T{0} : x;
  if constexpr (map == MAP_FLOOR) return std::floor(x);
  if constexpr (map == MAP_ROUND) return std::nearbyint(x);
}

template <Map map, class T>
HWY_INLINE T compute(T x, T y, T z) {
  if constexpr (std::is_integral_v<T>) {
    return on_integers<map>(x, y, z);
  } else {
    const T result = on_floats<map>(x, y, z);
    // NOLINTNEXTLINE(misc-redundant-expression): the test for NaN.
    return result != result ? Traits<T>::nan() : result;
  }
}

template <Map map, class T>
BLOCK_KERNEL(arithmetic, T, T, T, compute<map>(x, y, z))

template <Map map, class T>
BLOCK_KERNEL(compare, T, T, uint8_t,
             map == MAP_LESS    ? x < y
             : map == MAP_EQUAL ? x == y
                                : x <= y)

template <class T>
HWY_FLATTEN void multiply_complex(const void* HWY_RESTRICT a, const void* HWY_RESTRICT b,
                                  const void*, void* HWY_RESTRICT out, BlockConstants) {
  using Word = Unsigned<sizeof(T)>;
  const auto* x = static_cast<const T*>(a);
  const auto* y = static_cast<const T*>(b);
  auto* parts = static_cast<Word*>(out);
  for (int64_t at = 0; at < block_elements; at += 2) {
    if constexpr (sizeof(T) == 8) {
      parts[at] = isobit_double_products(x[at], y[at], -x[at + 1], y[at + 1]);
      parts[at + 1] = isobit_double_products(x[at], y[at + 1], x[at + 1], y[at]);
    } else {
      parts[at] = isobit_single_products(x[at], y[at], x[at + 1] ^ 0x80000000U, y[at + 1]);
      parts[at + 1] = isobit_single_products(x[at], y[at + 1], x[at + 1], y[at]);
    }
  }
}

HWY_FLATTEN void unpack_nibbles(const void* HWY_RESTRICT a, const void*, const void*,
                                void* HWY_RESTRICT out, BlockConstants) {
  for (int64_t at = 0; at < block_elements / 2; ++at) {
    const uint16_t pair = static_cast<const uint8_t*>(a)[at];
    static_cast<uint16_t*>(out)[at] = (pair | pair << 4) & 0x0F0F;
  }
}

HWY_FLATTEN void pack_nibbles(const void* HWY_RESTRICT a, const void*, const void*,
                              void* HWY_RESTRICT out, BlockConstants) {
  const auto* bytes = static_cast<const uint8_t*>(a);
  for (int64_t at = 0; at < block_elements / 2; ++at)
    static_cast<uint8_t*>(out)[at] = bytes[2 * at] | bytes[2 * at + 1] << 4;
}

template <class T>
BlockKernel kernel_of(Map map) {
  // Where the sign makes no difference, signed and unsigned integers share a kernel.
  using Same = std::conditional_t<std::is_integral_v<T>, Unsigned<sizeof(T)>, T>;
  switch (map) {
    case MAP_ADD: return arithmetic<MAP_ADD, Same>;
    case MAP_SUB: return arithmetic<MAP_SUB, Same>;
    case MAP_MUL: return arithmetic<MAP_MUL, Same>;
    case MAP_FMA: return arithmetic<MAP_FMA, Same>;
    case MAP_DIV: return arithmetic<MAP_DIV, T>;
    case MAP_MAXIMUM: return arithmetic<MAP_MAXIMUM, T>;
    case MAP_MINIMUM: return arithmetic<MAP_MINIMUM, T>;
    case MAP_LESS: return compare<MAP_LESS, T>;
    case MAP_LESS_EQUAL: return compare<MAP_LESS_EQUAL, T>;
    case MAP_EQUAL: return compare<MAP_EQUAL, Same>;
    default: break;
  }
  if constexpr (std::is_floating_point_v<T>) {
    if (map == MAP_COMPLEX_MUL)
      return multiply_complex<std::conditional_t<sizeof(T) == 8, double, uint32_t>>;
    return map == MAP_RELU    ? arithmetic<MAP_RELU, T>
           : map == MAP_FLOOR ? arithmetic<MAP_FLOOR, T>
                              : arithmetic<MAP_ROUND, T>;
  } else if constexpr (std::is_signed_v<T>) {
    return map == MAP_RELU  ? arithmetic<MAP_RELU, T>
           : map == MAP_ABS ? arithmetic<MAP_ABS, T>
                            : arithmetic<MAP_NEG, Same>;
  } else {
    return map == MAP_MASK ? mask<T> : map == MAP_WHERE ? where<T> : arithmetic<MAP_NEG, T>;
  }
}

BlockKernel select_map(Map map, Dtype dtype) {
  static constexpr std::array integers{kernel_of<int8_t>,   kernel_of<int16_t>, kernel_of<int32_t>,
                                       kernel_of<int64_t>,  kernel_of<uint8_t>, kernel_of<uint16_t>,
                                       kernel_of<uint32_t>, kernel_of<uint64_t>};
  if (map == MAP_UNPACK || map == MAP_PACK) return map == MAP_PACK ? pack_nibbles : unpack_nibbles;
  if (dtype == ISOBIT_ODD_F32) return fma_to_odd;
  if (isobit_is_float(dtype))
    return dtype == ISOBIT_F64 ? kernel_of<double>(map) : kernel_of<float>(map);
  return integers.at(dtype - ISOBIT_I8)(map);
}

// Hops that lose no range ignore `saturate`, and so have one kernel.
template <Dtype from, Dtype to>
BlockKernel hop_kernel(bool saturate) {
  constexpr bool widens = sizeof(Bits<to>) > sizeof(Bits<from>) && from != ISOBIT_F32;
  constexpr bool matters = !widens && to != ISOBIT_ODD_F32 && to != ISOBIT_BOOL &&
                           (from > ISOBIT_F32) == (to > ISOBIT_F4E2M1);
  return saturate ? hop<from, to, matters> : hop<from, to, false>;
}

BlockKernel select_hop(Dtype from, Dtype to, bool saturate) {
#define HOP_ROW(source, target)                         \
  if (from == ISOBIT_##source && to == ISOBIT_##target) \
    return hop_kernel<ISOBIT_##source, ISOBIT_##target>(saturate);
  ISOBIT_SHORT_HOPS(HOP_ROW)
  ISOBIT_LONG_HOPS(HOP_ROW)
#undef HOP_ROW
  return nullptr;
}

void stream_bytes(const std::byte* source, std::byte* target, int64_t bytes) {
  constexpr int64_t vector_bytes = sizeof(WordVector);
  // A streaming store writes at least 16 aligned bytes.
  int64_t at = vector_bytes < 16
                   ? bytes
                   : std::min<int64_t>(-reinterpret_cast<uintptr_t>(target) % vector_bytes, bytes);
  if (at > 0) std::memmove(target, source, static_cast<size_t>(at));
  const Words tag;
  for (; at + vector_bytes <= bytes; at += vector_bytes) {
    hn::Stream(hn::LoadU(tag, reinterpret_cast<const uint32_t*>(source + at)), tag,
               reinterpret_cast<uint32_t*>(target + at));
  }
  if (at < bytes) std::memmove(target + at, source + at, static_cast<size_t>(bytes - at));
}

#undef BLOCK_KERNEL

}  // namespace

constexpr BlockKernels block_table{select_map, select_hop, stream_bytes};

}  // namespace isobit::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace isobit::cpu {
const BlockKernels* block_kernels(int64_t target) { return ISOBIT_FOR_TARGET(target, block_table); }
}  // namespace isobit::cpu
#endif
