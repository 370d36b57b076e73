// The tensor file formats. Each is a header, followed by the tensors' bytes.
#pragma once

#include <isobit/cpp/layout.hpp>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "host/files/file_io.hpp"

namespace isobit::host {

struct Selection {
  std::optional<std::string_view> name;
  Dtype raw_dtype = ISOBIT_NO_DTYPE;
};

// A tensor whose bytes are all in the file.
struct StoredTensor {
  Layout layout;  // In C or Fortran order.
  uint64_t offset;
  size_t swap_bytes = 1;  // In a big-endian file, the size of the numbers.
  bool unpacked = false;  // Each element of four bits has a byte of its own.
};

struct NamedLayout {
  std::string_view name;
  Layout layout;
};

struct Format {
  std::string_view extension;
  StoredTensor (*read_header)(const InputFile&, const Selection&);
  std::string (*make_header)(std::span<const NamedLayout>);
};

StoredTensor read_npy_header(const InputFile& file, const Selection& selection);
std::string make_npy_header(std::span<const NamedLayout> tensors);

StoredTensor read_safetensors_header(const InputFile& file, const Selection& selection);
std::string make_safetensors_header(std::span<const NamedLayout> tensors);

}  // namespace isobit::host
