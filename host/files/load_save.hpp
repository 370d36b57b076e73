// Between files and devices, as <isobit/files.h> describes it. Errors do not name the file.
#pragma once

#include "host/files/file_io.hpp"
#include "host/sparse/csr.hpp"

namespace isobit::host {

View load_tensor(const std::shared_ptr<Device>& device, std::string_view path, Dtype raw_dtype);
Csr load_matrix(const std::shared_ptr<Device>& device, std::string_view path, Dtype index_dtype);
bool holds_matrix(std::string_view path);

// `path` picks the format.
void check_tensor_format(std::string_view path, Dtype dtype);
void check_matrix_format(std::string_view path, Dtype dtype, size_t count);
void write_tensors(OutputFile& file, std::string_view path, std::span<const isobit_tensor> tensors,
                   const char* const* names);
void write_matrices(OutputFile& file, std::string_view path, std::span<const isobit_csr> matrices,
                    const char* const* names);

}  // namespace isobit::host
