// A C++ type for each dtype, with traits and concepts from the table of <isobit/dtype_info.h>.
#pragma once

#include <array>
#include <bit>
#include <complex>
#include <isobit/cpp/layout.hpp>
#include <tuple>
#include <type_traits>

namespace isobit {

// A float that C++20 lacks. It only holds bits; `cast` converts.
template <Dtype, class Bits>
struct FloatBits {
  Bits bits;
  bool operator==(const FloatBits&) const = default;
};

using f16 = FloatBits<ISOBIT_F16, uint16_t>;
using bf16 = FloatBits<ISOBIT_BF16, uint16_t>;
using f8e4m3 = FloatBits<ISOBIT_F8E4M3, uint8_t>;
using f8e5m2 = FloatBits<ISOBIT_F8E5M2, uint8_t>;
using f4e2m1 = FloatBits<ISOBIT_F4E2M1, uint8_t>;  // One value; a tensor packs two to a byte.
using c64 = std::complex<float>;
using c128 = std::complex<double>;

namespace detail {

// In the order of the codes.
using Types = std::tuple<double, float, f16, bf16, f8e4m3, f8e5m2, f4e2m1, int8_t, int16_t, int32_t,
                         int64_t, uint8_t, uint16_t, uint32_t, uint64_t, bool, c64, c128>;

inline constexpr isobit_dtype_info dtype_table[] = ISOBIT_DTYPE_TABLE;

template <class T, class... Known>
constexpr Dtype code_among(const std::tuple<Known...>*) {
  constexpr std::array is_it{std::is_same_v<T, Known>...};
  for (Dtype index = 0; index < is_it.size(); ++index) {
    if (is_it[index]) return index + 1;
  }
  return ISOBIT_NO_DTYPE;
}

}  // namespace detail

template <Dtype dtype>
using TypeOf = std::tuple_element_t<dtype - 1, detail::Types>;

// Specialise it for an f16 or bf16 of your own.
template <class T>
inline constexpr Dtype dtype_of = detail::code_among<T>(static_cast<detail::Types*>(nullptr));

template <class T>
concept Element = (dtype_of<T> != ISOBIT_NO_DTYPE);

template <Element T>
struct Traits {
  static constexpr Dtype dtype = dtype_of<T>;
  static constexpr isobit_dtype_info info = detail::dtype_table[dtype - 1];
  using Part = std::conditional_t<info.part == dtype, T, TypeOf<info.part>>;
  using Scale = TypeOf<info.scale>;

  static constexpr T zero() { return T(part_of(0)); }
  static constexpr T one() { return T(part_of(info.one)); }
  static constexpr Part lowest() { return part_of(info.lowest); }
  static constexpr Part highest() { return part_of(info.highest); }
  static constexpr Part infinity() requires(info.infinity != 0) { return part_of(info.infinity); }
  static constexpr Part nan() requires(info.nan != 0) { return part_of(info.nan); }

 private:
  static constexpr Part part_of(uint64_t bits) {
    using Bits = TypeOf<ISOBIT_U8 + std::countr_zero(sizeof(Part))>;
    return std::bit_cast<Part>(static_cast<Bits>(bits));
  }
};

template <class T>
concept Float = Element<T> &&(Traits<T>::info.type_class == ISOBIT_CLASS_FLOAT);

template <class T>
concept Complex = Element<T> &&(Traits<T>::info.type_class == ISOBIT_CLASS_COMPLEX);

template <class T>
concept Integer = Element<T> &&(Traits<T>::info.type_class == ISOBIT_CLASS_SIGNED ||
                                Traits<T>::info.type_class == ISOBIT_CLASS_UNSIGNED);

// Has negative values.
template <class T>
concept Signed = Element<T> &&(Traits<T>::info.lowest != 0);

}  // namespace isobit
