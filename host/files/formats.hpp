// The file formats, and the binary ones' headers. Those are followed by the tensors' bytes.
#pragma once

#include <isobit/cpp/layout.hpp>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "host/files/file_io.hpp"
#include "host/sparse/triplets.hpp"

namespace isobit::host {

enum class Format : uint8_t { npy, safetensors, mtx, mtx_gz };

// By the extension, in either letter case.
Format format_of(std::string_view path);
inline bool is_mtx(Format format) { return format == Format::mtx || format == Format::mtx_gz; }

// Of ASCII's letters, whatever the locale.
std::string lower_case(std::string_view text);

struct Selection {
  std::optional<std::string_view> name;
  Dtype raw_dtype = ISOBIT_NO_DTYPE;
};

// Splits FILE.safetensors:NAME, unless a file of that whole name exists.
std::pair<std::string_view, std::optional<std::string_view>> split_name(std::string_view path);

// A tensor whose bytes are all in the file.
struct StoredTensor {
  Layout layout;  // In C or Fortran order.
  uint64_t offset;
  size_t swap_bytes = 1;  // In a big-endian file, the size of the numbers.
  bool unpacked = false;  // Each element of four bits has a byte of its own.

  // Fills `piece` with whole elements as a buffer holds them, from that byte of the buffer on.
  void read(const InputFile& file, uint64_t first_byte, std::span<std::byte> piece) const;
};

struct NamedLayout {
  std::string_view name;
  Layout layout;
};

StoredTensor read_npy_header(const InputFile& file, const Selection& selection);
std::string make_npy_header(std::span<const NamedLayout> tensors);

using Metadata = std::map<std::string, std::string>;

StoredTensor read_safetensors_header(const InputFile& file, const Selection& selection);
std::string make_safetensors_header(std::span<const NamedLayout> tensors,
                                    const Metadata& metadata = {});

// In .safetensors a sparse matrix is the tensors `offsets`, `columns` and `values`, and
// `column_count` in the metadata. Those of a matrix with a name start with NAME_.
inline std::string matrix_key(std::optional<std::string_view> name, std::string_view part) {
  return (name ? std::string(*name) + '_' : "") + std::string(part);
}

struct StoredMatrix {
  HostCsr matrix;
  Dtype index_dtype;
};

bool holds_safetensors_matrix(const InputFile& file, const Selection& selection);
StoredMatrix read_safetensors_matrix(const InputFile& file, const Selection& selection);

}  // namespace isobit::host
