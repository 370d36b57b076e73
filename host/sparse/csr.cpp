#include "host/sparse/csr.hpp"

#include "host/transfer.hpp"

namespace isobit::host {
namespace {

View upload_indices(const std::shared_ptr<Device>& device, std::span<const int64_t> indices,
                    Dtype dtype) {
  View view = View::allocate(device, contiguous_layout(dtype, Shape{std::ssize(indices)}));
  const Memory& memory = view.buffer->memory;
  if (dtype == ISOBIT_I64) {
    memory.write(0, indices.data(), indices.size_bytes());
    return view;
  }
  for_each_piece(memory.bytes(), [&](uint64_t offset, std::span<std::byte> piece) {
    for (size_t at = 0; at < piece.size(); at += sizeof(int32_t)) {
      const auto index = static_cast<int32_t>(indices[(offset + at) / sizeof(int32_t)]);
      std::memcpy(&piece[at], &index, sizeof index);
    }
    memory.write(offset, piece.data(), piece.size());
  });
  return view;
}

void check_columns(const Pattern& pattern, int64_t column_count) {
  if (column_count < 0) invalid("column_count is {}", column_count);
  pattern.check_columns(column_count, fmt::format("the matrix has {} columns", column_count));
}

}  // namespace

Csr Csr::of(const isobit_csr& matrix) {
  Csr csr{View::of(matrix.offsets), View::of(matrix.columns), View::of(matrix.values),
          matrix.column_count};
  if (csr.offsets.buffer->device != csr.values.buffer->device ||
      csr.columns.buffer->device != csr.values.buffer->device) {
    invalid("the matrix's offsets, columns and values are not on one device");
  }
  in_context("values", [&] { check_bounds(csr.values, check_layout(csr.values.layout)); });
  check_columns(*csr.pattern(), csr.column_count);
  check_csr_layouts(csr.offsets.layout, csr.columns.layout, &csr.values.layout);
  return csr;
}

Csr Csr::upload(const std::shared_ptr<Device>& device, std::shared_ptr<const Pattern> pattern,
                int64_t column_count, Dtype index_dtype, Dtype dtype, const void* values) {
  check_columns(*pattern, column_count);
  if (index_dtype == ISOBIT_I32) {
    pattern->check_columns(int64_t{INT32_MAX} + 1, "i32 cannot hold that; use i64 indices");
    if (pattern->entries() > INT32_MAX) {
      invalid("i32 cannot count {} entries; use i64 indices", pattern->entries());
    }
  }
  Csr csr{upload_indices(device, pattern->offsets(), index_dtype),
          upload_indices(device, pattern->columns(), index_dtype),
          View::allocate(device, contiguous_layout(dtype, Shape{pattern->entries()})),
          column_count};
  csr.values.buffer->memory.write(0, values, csr.values.buffer->memory.bytes());
  KnownPattern::mark(std::make_shared<KnownPattern>(std::move(pattern)), csr.offsets, csr.columns);
  return csr;
}

isobit_csr Csr::publish() const {
  std::array<isobit_tensor, 3> tensors{};
  host::publish(std::array{offsets, columns, values}, tensors);
  return {tensors[0], tensors[1], tensors[2], column_count};
}

isobit_csr_source read_source(const isobit_csr_source* given) {
  const isobit_csr_source source = read_sized(&required(given, "source"));
  if (source.size < ISOBIT_SIZE_THROUGH(isobit_csr_source, values)) {
    invalid("source.size is {}; set it to sizeof(isobit_csr_source)", source.size);
  }
  if (source.index_dtype != ISOBIT_I32 && source.index_dtype != ISOBIT_I64) {
    invalid("the indices are {}, but must be i32 or i64", dtype_name(source.index_dtype));
  }
  describe(source.dtype);
  // Past this, the bytes of an array could not be counted.
  constexpr int64_t most = int64_t{1} << 56;
  for (const int64_t count : {source.row_count, source.column_count, source.entry_count}) {
    if (count < 0 || count > most) {
      invalid("a matrix cannot be {}x{} with {} entries", source.row_count, source.column_count,
              source.entry_count);
    }
  }
  if (source.entry_count > 0 && (source.columns == nullptr || source.values == nullptr)) {
    invalid("source.{} is NULL", source.columns == nullptr ? "columns" : "values");
  }
  return source;
}

std::vector<int64_t> widen_indices(const void* indices, Dtype dtype, int64_t count) {
  const auto widen = [=](const auto* first) { return std::vector<int64_t>(first, first + count); };
  return dtype == ISOBIT_I32 ? widen(static_cast<const int32_t*>(indices))
                             : widen(static_cast<const int64_t*>(indices));
}

}  // namespace isobit::host
