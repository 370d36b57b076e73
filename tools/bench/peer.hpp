// What `bench` measures isobit against. Peers are modules of their own, which it loads on demand
// and which are never installed. They are built with the tool, so C++ may cross between them.
#pragma once

#include <isobit/base.h>
#include <isobit/dtype.h>

#include <cstddef>
#include <cstdint>
#include <functional>
#include <span>
#include <string>
#include <vector>

namespace isobit::bench {

enum class Work : uint8_t {
  matmul,
  convolution,
  sum,
  copy,
  random,
  function,
  fourier,
  rows,
  sparse,
  launch  // `batches` waits, each for `size` launches of a kernel that adds one element.
};

struct Product {
  int64_t batches = 0;
  int64_t rows = 0;
  int64_t terms = 0;
  int64_t columns = 0;

  [[nodiscard]] bool has_vector() const { return batches == 1 && (rows == 1 || columns == 1); }
};

// Of square images with square filters.
struct Convolution {
  int images = 0;
  int channels = 0;
  int side = 0;
  int filters = 0;
  int taps = 0;  // A filter's side.
  int stride = 1;
  int groups = 1;

  [[nodiscard]] int padding() const { return taps / 2; }
  [[nodiscard]] int output_side() const { return (side + 2 * padding() - taps) / stride + 1; }
};

// A peer reads `a` and `b` in their dtype, and keeps its own copy.
struct Workload {
  Work work;
  int64_t batches;  // Of rows or transforms.
  int64_t size;     // A copy's bytes, or a count of elements.
  std::span<const std::byte> a;
  std::span<const std::byte> b;
  int threads;
  int gpu;
  std::string op;
  isobit_dtype dtype;
  size_t output_bytes;
  Product product;
  Convolution convolution;
  bool constant_b;  // Whether it may be prepared before the timing.
  // Of a square sparse matrix with every diagonal, whose values are `a`. For trsv and ic0, it is
  // the lower triangle alone.
  std::span<const int32_t> offsets;
  std::span<const int32_t> columns;
};

struct Contender {
  std::string name;
  std::function<void()> run;           // Returns when the work is done.
  std::function<void()> rest = [] {};  // Frees the cores for the next contender.
  // Of the last run. A peer that has it must agree with isobit's last output to enter the race.
  std::function<std::vector<std::byte>()> result{};
};

}  // namespace isobit::bench

// A module's one symbol. Adds each peer that it has for the workload; may throw.
ISOBIT_EXPORT void isobit_add_peers(const isobit::bench::Workload& workload,
                                    std::vector<isobit::bench::Contender>& peers);
