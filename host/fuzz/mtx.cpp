// Whatever the reader accepts must also be written, and read back to the same bits.
#include "host/files/mtx.hpp"

#include "host/fuzz/support.hpp"

using namespace isobit::host;

namespace {

template <class Rows>
InputFile written(isobit::Dtype dtype, const Rows& rows, int64_t column_count,
                  std::span<const std::byte> values) {
  std::string text;
  MtxWriter([&](std::string_view piece) { text += piece; }, dtype, rows, column_count)
      .write(values);
  return fuzz::file_of(std::as_bytes(std::span(text)));
}

void check_round_trip(const HostCsr& matrix) {
  const HostCsr again =
      read_sparse_mtx(written(matrix.dtype, *matrix.pattern, matrix.column_count, matrix.values));
  fuzz::require(again.pattern->equals(*matrix.pattern) && again.values == matrix.values &&
                again.column_count == matrix.column_count);
}

void check_round_trip(const DenseMatrix& matrix) {
  const isobit::Layout& layout = matrix.layout;
  const auto bytes = std::as_bytes(std::span(matrix.parts));
  fuzz::require(bytes.size() == isobit::packed_bytes(layout));
  if (bytes.size() > 4096) return;  // Mostly zeros, and slow.
  const DenseMatrix again =
      read_dense_mtx(written(layout.dtype, layout.shape[0], layout.shape[1], bytes));
  fuzz::require(std::ranges::equal(std::as_bytes(std::span(again.parts)), bytes));
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  const InputFile file = fuzz::file_of(std::as_bytes(std::span(data, size)));
  const auto sparse = fuzz::unless_refused([&] { return read_sparse_mtx(file); });
  if (sparse) check_round_trip(*sparse);
  const auto dense = fuzz::unless_refused([&] { return read_dense_mtx(file); });
  if (dense) check_round_trip(*dense);
  return 0;
}
