#include <isobit/arithmetic/hops.h>

#include <isobit/isobit.hpp>
#include <limits>

#include "testing/catch.hpp"

using namespace isobit;

namespace {

template <class A, class B>
concept Addable = requires(A a, B b) {
  add(a, b);
};

static_assert(Addable<Buffer<bf16>, Buffer<bf16>> && !Addable<Buffer<bf16>, Buffer<f16>>);
static_assert(!std::is_constructible_v<Buffer<bf16>, Device, std::span<const float>, Shape>);
static_assert(!std::is_constructible_v<Buffer<bf16>, Buffer<float>>);
static_assert(Float<f8e4m3> && Integer<uint8_t> && Complex<c64> && Signed<f16> && Signed<int8_t>);
static_assert(!Signed<uint32_t> && !Integer<bool> && !Element<char*>);
static_assert(std::is_same_v<Traits<bf16>::Scale, float> &&
              std::is_same_v<Traits<c128>::Part, double>);

template <class... T>
constexpr bool agree_with_the_standard =
    (... && (Traits<T>::lowest() == std::numeric_limits<T>::lowest() &&
             Traits<T>::highest() == std::numeric_limits<T>::max() && Traits<T>::one() == T(1) &&
             Traits<T>::zero() == T(0) && Traits<T>::info.bits == 8 * sizeof(T)));
static_assert(agree_with_the_standard<double, float, int8_t, int16_t, int32_t, int64_t, uint8_t,
                                      uint16_t, uint32_t, uint64_t, bool>);

}  // namespace

TEST_CASE("the dtype table agrees with the arithmetic's formats, and maps to DLPack and back") {
  for (Dtype dtype = 1; const isobit_dtype_info* info = isobit_describe_dtype(dtype); ++dtype) {
    INFO(info->name);
    CHECK(isobit_dtype_of_dlpack(info->dlpack_code, info->bits, 1) == dtype);
    if (!isobit_is_float(info->part)) continue;
    CHECK(info->highest == isobit_largest(info->part));
    CHECK(info->lowest == (info->highest | isobit_sign_bit(info->part)));
    CHECK(info->one == isobit_round_magnitude(info->part, {1, 0, false}));
    CHECK(info->nan == (dtype == ISOBIT_F4E2M1 ? 0 : isobit_nan(info->part)));
  }
  CHECK(isobit_dtype_of_dlpack(2, 32, 4) == ISOBIT_NO_DTYPE);
}

TEST_CASE("a typed buffer keeps its type through ops, and refuses a tensor of another") {
  const Device device = open("cpu");
  const std::vector<float> values{0.5F, -3, 6};
  const Buffer<float> x(device, values, {3});
  const Buffer<f4e2m1> packed = cast<f4e2m1>(x);
  CHECK(packed.to_vector() == std::vector<f4e2m1>{{0x1}, {0xD}, {0x7}});
  CHECK(cast<float>(Buffer<f4e2m1>(device, packed.to_vector(), {3})).to_vector() == values);
  CHECK(less(x, add(x, x)).to_vector() == std::vector{true, false, true});
  CHECK(full(device, {2}, c64(1, -2)).to_vector<c64>() == std::vector{c64(1, -2), c64(1, -2)});
  CHECK_THROWS_WITH(Buffer<double>(Tensor(x)), "the tensor is f32, not f64; cast it first");
}
