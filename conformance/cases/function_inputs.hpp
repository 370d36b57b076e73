// Inputs on which the elementary functions are hard to get right.
#pragma once

#include <isobit/dtype.h>

#include <array>
#include <string_view>

namespace isobit::conformance {

struct FunctionInputs {
  std::string_view op;
  isobit_dtype dtype;
  std::array<double, 5> values;  // Padded with zeros.
};

// Each result lies within 2^-20 of a last place from a tie, which a test confirms with MPFR.
inline constexpr FunctionInputs inputs_near_ties[] = {
    {"sqrt", ISOBIT_F32, {0x1.fffffep1}},
    {"rsqrt", ISOBIT_F32, {0x1.7431c6p1, 0x1.13e07p1}},
    {"exp", ISOBIT_F32, {-0x1.d2259ap3, -0x1.e1dbe2p-8}},
    {"exp2", ISOBIT_F32, {-0x1.e7526ep-6, 0x1.853a6ep-9}},
    {"log", ISOBIT_F32, {0x1.827a74p-7, 0x1.2f1fd6p3, 0x1.bacb4ap25, 0x1.b121a6p76, 0x1.6351d8p95}},
    {"log2", ISOBIT_F32, {0x1.40f572p-2, 0x1.40f572p1}},
    {"sin", ISOBIT_F32, {0x1.33333p13, 0x1.e35bc6p7}},
    {"cos", ISOBIT_F32, {0x1.20ffccp-7, 0x1p-12}},
    {"tanh", ISOBIT_F32, {0x1.86fbc4p-10, 0x1.dc0accp-2}},
    {"erf", ISOBIT_F32, {0x1.800afap-12, 0x1.4b473ap-9}},
    {"sigmoid", ISOBIT_F32, {-0x1.250c02p-10, 0x1.437902p-5, 0x1.8p-22}},
    {"gelu", ISOBIT_F32, {-0x1.24b10ap2, 0x1.5b4488p-2}},
    {"sqrt", ISOBIT_F64, {0x1.fffffffffffffp-1}},
    {"rsqrt", ISOBIT_F64, {0x1.ffffffffffffep-1, 0x1.a6a9cc15abccep0}},
    {"exp", ISOBIT_F64, {0x1.9e9cbbfd6080bp-31, 0x1p-53, -0x1p-54, 0x1.25068136d9eacp-1}},
    {"exp2", ISOBIT_F64, {0x1.e4596526bf94dp-10, 0x1.df7c915c5e109p1}},
    {"log", ISOBIT_F64, {0x1.ffffffffffffep-1, 0x1.f0bac348712c9p-2}},
    {"log2", ISOBIT_F64, {0x1.b4ebe40c95a01p0, 0x1.f1a72e098d287p-2}},
    {"sin", ISOBIT_F64, {0x1.7137449123ef6p-26, 0x1.4b6ec2c64c815p0}},
    {"cos", ISOBIT_F64, {0x1.6a09e667f3bcdp-27, 0x1.76643cf447879p1}},
    {"tanh", ISOBIT_F64, {0x1.d12ed0af1a27fp-27, 0x1.2e1ab2a3d6a6dp-1}},
    {"erf", ISOBIT_F64, {0x1.a9e5ae5749db6p0, 0x1.cb75d3c77c91bp0}},
};

// Where a result overflows, turns subnormal, reaches its limit or nearly cancels, and where a
// method is likely to change.
inline constexpr FunctionInputs inputs_at_thresholds[] = {
    {"exp", ISOBIT_F32, {0x1.62e43p6, -0x1.5d58ap6, -0x1.9fe368p6}},
    {"exp2", ISOBIT_F32, {128, -126, -150}},
    {"log2", ISOBIT_F32, {1}},
    {"sin", ISOBIT_F32, {0x1.f9cbe2p8, 0x1p20, 0x1.f37c8ap96}},
    {"cos", ISOBIT_F32, {0x1.f9cbe2p7, 0x1p20, 0x1.f37c8ap95}},
    {"tanh", ISOBIT_F32, {0x1.205966p3}},
    {"erf", ISOBIT_F32, {0x1.f5a88ap1}},
    {"sigmoid", ISOBIT_F32, {0x1.154246p4, -0x1.9fe368p6}},
    {"gelu", ISOBIT_F32, {-10, -13.2, -14.3, 0x1p-125}},
    {"exp", ISOBIT_F64, {0x1.62e42fefa39efp9, -708, -0x1.6232bdd7abcd2p9, -0x1.74910d52d3052p9}},
    {"exp2", ISOBIT_F64, {1024, -1022, -1075}},
    {"log", ISOBIT_F64, {0x1p-1022}},
    {"log2", ISOBIT_F64, {1}},
    {"sin", ISOBIT_F64, {0x1.921fb54442d18p1, 0x1p20, 0x1.6ac5b262ca1ffp850, 1e22}},
    {"cos", ISOBIT_F64, {0x1.921fb54442d18p0, 0x1p20, 0x1.6ac5b262ca1ffp849}},
    {"tanh", ISOBIT_F64, {0x1.30fc1931f09cap4}},
    {"erf", ISOBIT_F64, {0x1.7afb48dc96626p2, 0x1p-1022}},
};

}  // namespace isobit::conformance
