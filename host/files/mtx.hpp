// Matrix Market: a banner, a line of sizes, and a line of text for each entry.
#pragma once

#include <functional>
#include <string>
#include <string_view>

#include "host/files/file_io.hpp"
#include "host/sparse/triplets.hpp"

namespace isobit::host {

struct DenseMatrix {
  Layout layout;  // f64 or c128, column after column.
  std::vector<double> parts;
};

// Each reads both forms, plain or gzipped. Every element of an array is an entry; and a place that
// a coordinate file leaves out is +0.
HostCsr read_sparse_mtx(const InputFile& file);
DenseMatrix read_dense_mtx(const InputFile& file);
bool is_coordinate_mtx(const InputFile& file);

// Throws if the format cannot hold the dtype.
void check_mtx_dtype(Dtype dtype);

// Writes each value as the f64 that equals it, so that no reader rounds twice.
class MtxWriter {
 public:
  using Sink = std::function<void(std::string_view)>;

  // An array, whose values follow column after column.
  MtxWriter(Sink sink, Dtype dtype, int64_t row_count, int64_t column_count);
  // A coordinate file, whose values follow in the order of the pattern. That must outlive this.
  MtxWriter(Sink sink, Dtype dtype, const Pattern& pattern, int64_t column_count);

  // Takes any number of whole elements.
  void write(std::span<const std::byte> values);

 private:
  void write_header(std::string_view form, const std::string& sizes) const;
  char* write_place(char* text);
  char* write_part(char* text, uint64_t bits) const;

  Sink sink_;
  Dtype dtype_;
  Dtype part_;
  const Pattern* pattern_ = nullptr;
  int64_t row_ = 0;
  int64_t entry_ = 0;
};

}  // namespace isobit::host
