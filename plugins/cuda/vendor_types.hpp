// What cuBLAS and cuDNN call each dtype.
#pragma once

#include <cudnn_graph.h>
#include <library_types.h>

#include <algorithm>
#include <isobit/cpp/layout.hpp>
#include <optional>

namespace isobit::cuda {

struct VendorTypes {
  Dtype dtype;
  std::optional<cudaDataType_t> cuda;
  std::optional<cudnnDataType_t> cudnn;
};

inline constexpr VendorTypes vendor_types[] = {{ISOBIT_F64, CUDA_R_64F, CUDNN_DATA_DOUBLE},
                                               {ISOBIT_F32, CUDA_R_32F, CUDNN_DATA_FLOAT},
                                               {ISOBIT_F16, CUDA_R_16F, CUDNN_DATA_HALF},
                                               {ISOBIT_BF16, CUDA_R_16BF, CUDNN_DATA_BFLOAT16},
                                               {ISOBIT_F8E4M3, CUDA_R_8F_E4M3, CUDNN_DATA_FP8_E4M3},
                                               {ISOBIT_F8E5M2, CUDA_R_8F_E5M2, CUDNN_DATA_FP8_E5M2},
                                               {ISOBIT_F4E2M1, CUDA_R_4F_E2M1, CUDNN_DATA_FP4_E2M1},
                                               {ISOBIT_I8, CUDA_R_8I, CUDNN_DATA_INT8},
                                               {ISOBIT_I16, CUDA_R_16I, {}},
                                               {ISOBIT_I32, CUDA_R_32I, CUDNN_DATA_INT32},
                                               {ISOBIT_I64, CUDA_R_64I, CUDNN_DATA_INT64},
                                               {ISOBIT_U8, CUDA_R_8U, CUDNN_DATA_UINT8},
                                               {ISOBIT_U16, CUDA_R_16U, {}},
                                               {ISOBIT_U32, CUDA_R_32U, {}},
                                               {ISOBIT_U64, CUDA_R_64U, {}},
                                               // cuDNN's own has one bit for each element.
                                               {ISOBIT_BOOL, {}, {}},
                                               {ISOBIT_C64, CUDA_C_32F, {}},
                                               {ISOBIT_C128, CUDA_C_64F, {}}};

template <class Type>
Type vendor_type(Dtype dtype, std::optional<Type> VendorTypes::*column, const char* library) {
  const VendorTypes* row = std::ranges::find(vendor_types, dtype, &VendorTypes::dtype);
  if (row != std::end(vendor_types) && row->*column) return *(row->*column);
  throw Error(ISOBIT_UNSUPPORTED, std::string(library) + " does not take " + dtype_name(dtype));
}

inline cudaDataType_t cuda_type(Dtype dtype) {
  return vendor_type(dtype, &VendorTypes::cuda, "cuBLAS");
}

inline cudnnDataType_t cudnn_type(Dtype dtype) {
  return vendor_type(dtype, &VendorTypes::cudnn, "cuDNN");
}

}  // namespace isobit::cuda
