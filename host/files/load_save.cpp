#include "host/files/load_save.hpp"

#include "host/files/formats.hpp"
#include "host/files/mtx.hpp"
#include "host/files/text_io.hpp"
#include "host/transfer.hpp"

namespace isobit::host {
namespace {

struct NamedView {
  std::string name;
  View view;
};

std::string make_header(Format format, std::span<const NamedLayout> tensors,
                        const Metadata& metadata = {}) {
  return format == Format::npy ? make_npy_header(tensors)
                               : make_safetensors_header(tensors, metadata);
}

void write_binary(OutputFile& file, Format format, std::span<const NamedView> tensors,
                  const Metadata& metadata = {}) {
  std::vector<NamedLayout> layouts;
  for (const auto& [name, view] : tensors) layouts.push_back({name, view.layout});
  const std::string header = make_header(format, layouts, metadata);
  file.write(std::as_bytes(std::span(header)));
  for (const NamedView& tensor : tensors) {
    stream_out(tensor.view, [&](std::span<const std::byte> piece) { file.write(piece); });
  }
}

// `rows` is their number for an array, or else the pattern.
template <class Rows>
void write_mtx(OutputFile& file, Format format, const View& values, const Rows& rows,
               int64_t column_count) {
  TextWriter text(file, format == Format::mtx_gz);
  MtxWriter writer([&](std::string_view piece) { text.write(piece); }, values.layout.dtype, rows,
                   column_count);
  stream_out(values, [&](std::span<const std::byte> piece) { writer.write(piece); });
  text.finish();
}

void write_array(OutputFile& file, Format format, View view) {
  Layout& layout = view.layout;
  if (layout.rank > 2) {
    invalid(".mtx holds two axes at most, not {}; use .npy", shape_text(shape_of(layout)));
  }
  const int64_t row_count = layout.rank > 0 ? layout.shape[0] : 1;
  const int64_t column_count = layout.rank > 1 ? layout.shape[1] : 1;
  std::reverse(layout.shape, layout.shape + layout.rank);
  std::reverse(layout.strides, layout.strides + layout.rank);
  write_mtx(file, format, view, row_count, column_count);
}

// With room for the diagonal that a factorisation may add.
Dtype narrowest_index(const HostCsr& matrix) {
  const int64_t most_entries = matrix.pattern->entries() + matrix.pattern->rows();
  return std::max(most_entries, matrix.column_count) <= INT32_MAX ? ISOBIT_I32 : ISOBIT_I64;
}

}  // namespace

View load_tensor(const std::shared_ptr<Device>& device, std::string_view path, Dtype raw_dtype) {
  const auto [file_name, tensor_name] = split_name(path);
  const Format format = format_of(file_name);
  const InputFile file(file_name);
  if (is_mtx(format)) {
    const DenseMatrix matrix = read_dense_mtx(file);
    View view = View::allocate(device, matrix.layout);
    view.buffer->memory.write(0, matrix.parts.data(), packed_bytes(matrix.layout));
    return view;
  }
  const auto read_header = format == Format::npy ? read_npy_header : read_safetensors_header;
  const StoredTensor stored = read_header(file, {tensor_name, raw_dtype});
  View view = View::allocate(device, stored.layout);
  for_each_piece(packed_bytes(stored.layout), [&](uint64_t offset, std::span<std::byte> piece) {
    stored.read(file, offset, piece);
    view.buffer->memory.write(offset, piece.data(), piece.size());
  });
  return view;
}

Csr load_matrix(const std::shared_ptr<Device>& device, std::string_view path, Dtype index_dtype) {
  if (index_dtype != ISOBIT_NO_DTYPE && index_dtype != ISOBIT_I32 && index_dtype != ISOBIT_I64) {
    invalid("the indices must be i32 or i64, not {}", dtype_name(index_dtype));
  }
  const auto [file_name, matrix_name] = split_name(path);
  const Format format = format_of(file_name);
  if (format == Format::npy) invalid(".npy holds no sparse matrix; use .mtx or .safetensors");
  const InputFile file(file_name);
  const auto [matrix, stored_dtype] = is_mtx(format)
                                          ? StoredMatrix{read_sparse_mtx(file), ISOBIT_NO_DTYPE}
                                          : read_safetensors_matrix(file, {matrix_name});
  if (index_dtype == ISOBIT_NO_DTYPE) {
    index_dtype = is_mtx(format) ? narrowest_index(matrix) : stored_dtype;
  }
  return Csr::upload(device, matrix.pattern, matrix.column_count, index_dtype, matrix.dtype,
                     matrix.values.data());
}

bool holds_matrix(std::string_view path) {
  const auto [file_name, matrix_name] = split_name(path);
  const Format format = format_of(file_name);
  const InputFile file(file_name);
  if (format == Format::npy) return false;
  return is_mtx(format) ? is_coordinate_mtx(file) : holds_safetensors_matrix(file, {matrix_name});
}

void check_tensor_format(std::string_view path, Dtype dtype) {
  const Format format = format_of(path);
  if (is_mtx(format)) return check_mtx_dtype(dtype);
  const NamedLayout sample{"output", contiguous_layout(dtype, Shape{2})};
  make_header(format, {&sample, 1});
}

void check_matrix_format(std::string_view path, Dtype dtype, size_t count) {
  const Format format = format_of(path);
  if (format == Format::npy) {
    invalid(".npy cannot hold a sparse matrix; use {}.safetensors", count == 1 ? ".mtx or " : "");
  }
  if (is_mtx(format) && count != 1) {
    invalid(".mtx holds one matrix, not {}; use .safetensors", count);
  }
  if (!is_mtx(format) && dtype == ISOBIT_C128) invalid(".safetensors cannot hold c128; use .mtx");
  check_tensor_format(path, dtype);
}

void write_tensors(OutputFile& file, std::string_view path, std::span<const isobit_tensor> tensors,
                   const char* const* names) {
  std::vector<NamedView> views;
  for (const isobit_tensor& tensor : tensors) {
    check_layout(tensor.layout);
    views.push_back(
        {std::string(names == nullptr ? "output"
                                      : required_text(names[views.size()], "a tensor's name")),
         View::of(tensor)});
  }
  const Format format = format_of(path);
  if (!is_mtx(format)) return write_binary(file, format, views);
  if (views.size() != 1) invalid(".mtx holds one tensor, not {}; use .safetensors", views.size());
  write_array(file, format, views.front().view);
}

void write_matrices(OutputFile& file, std::string_view path, std::span<const isobit_csr> matrices,
                    const char* const* names) {
  if (matrices.empty()) invalid("there is no matrix to write");
  const Format format = format_of(path);
  std::vector<NamedView> views;
  Metadata metadata;
  for (size_t index = 0; index < matrices.size(); ++index) {
    const Csr matrix = Csr::of(matrices[index]);
    check_matrix_format(path, matrix.values.layout.dtype, matrices.size());
    if (is_mtx(format)) {
      return write_mtx(file, format, matrix.values, *matrix.pattern(), matrix.column_count);
    }
    std::optional<std::string_view> name;
    if (names != nullptr) name = required_text(names[index], "a matrix's name");
    views.push_back({matrix_key(name, "offsets"), matrix.offsets});
    views.push_back({matrix_key(name, "columns"), matrix.columns});
    views.push_back({matrix_key(name, "values"), matrix.values});
    metadata[matrix_key(name, "column_count")] = std::to_string(matrix.column_count);
  }
  // The widest first, so that every tensor is aligned for a reader that maps the file.
  std::ranges::stable_sort(views, std::greater(), [](const NamedView& tensor) {
    return element_bytes(tensor.view.layout.dtype);
  });
  write_binary(file, format, views, metadata);
}

}  // namespace isobit::host
