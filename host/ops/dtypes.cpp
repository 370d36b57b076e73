// The sets of dtypes that ops take and give.
#include "host/ops/op.hpp"

namespace isobit::host {
namespace {

std::vector<Dtype> led_by(Dtype first, std::vector<Dtype> dtypes) {
  std::erase(dtypes, first);
  dtypes.insert(dtypes.begin(), first);
  return dtypes;
}

bool is_of(uint32_t type_class, Dtype dtype) { return describe(dtype).type_class == type_class; }

}  // namespace

std::vector<Dtype> dtypes_but(std::initializer_list<uint32_t> classes) {
  std::vector<Dtype> dtypes;
  for (Dtype dtype = 1; isobit_describe_dtype(dtype) != nullptr; ++dtype) {
    if (std::ranges::count(classes, describe(dtype).type_class) == 0) dtypes.push_back(dtype);
  }
  return dtypes;
}

std::vector<Dtype> float_dtypes() {
  std::vector<Dtype> dtypes = dtypes_but({});
  std::erase_if(dtypes, [](Dtype dtype) { return !is_of(ISOBIT_CLASS_FLOAT, dtype); });
  return dtypes;
}

std::vector<Dtype> product_dtypes() {
  std::vector<Dtype> dtypes = float_dtypes();
  dtypes.push_back(ISOBIT_I8);
  return dtypes;
}

std::vector<Dtype> mean_outputs(Dtype dtype) {
  if (is_complex(dtype)) return led_by(dtype, {ISOBIT_C64, ISOBIT_C128});
  return led_by(is_of(ISOBIT_CLASS_FLOAT, dtype) ? dtype : ISOBIT_F64, float_dtypes());
}

std::vector<Dtype> extreme_outputs(Dtype dtype) {
  if (is_of(ISOBIT_CLASS_FLOAT, dtype)) return mean_outputs(dtype);
  return led_by(dtype, dtypes_but({ISOBIT_CLASS_BOOL, ISOBIT_CLASS_COMPLEX}));
}

std::vector<Dtype> sum_outputs(Dtype dtype) {
  if (is_complex(dtype) || is_of(ISOBIT_CLASS_FLOAT, dtype)) return mean_outputs(dtype);
  return extreme_outputs(is_of(ISOBIT_CLASS_UNSIGNED, dtype) ? ISOBIT_U64 : ISOBIT_I64);
}

std::vector<Dtype> product_outputs(Dtype dtype) {
  if (dtype != ISOBIT_I8) return mean_outputs(dtype);
  return led_by(dtype, dtypes_but({ISOBIT_CLASS_FLOAT, ISOBIT_CLASS_BOOL, ISOBIT_CLASS_COMPLEX}));
}

}  // namespace isobit::host
