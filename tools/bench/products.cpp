// The benchmarks of matmul and conv2d.
#include <fmt/format.h>

#include "tools/bench/benchmarks.hpp"

namespace isobit::bench {
namespace {

Benchmark matmul(Dtype dtype, const std::string& label, const Product& size) {
  Shape a{size.batches, size.rows, size.terms};
  Shape b{size.batches, size.terms, size.columns};
  if (size.has_vector()) {
    a = size.rows == 1 ? Shape{size.terms} : Shape{size.rows, size.terms};
    b = size.columns == 1 ? Shape{size.terms} : Shape{size.terms, size.columns};
  }
  const bool is_f64 = dtype == ISOBIT_F64;
  const bool is_f8 = element_bytes(dtype) == 1;
  return {.name = fmt::format("matmul/{}/{}", dtype_name(dtype), label),
          .op = "matmul",
          .dtype = dtype,
          .out_dtype = is_f8 ? Dtype{ISOBIT_F32} : dtype,
          .inputs = {a, b},
          .peer_work = Work::matmul,
          .peer_dtype = is_f64 ? ISOBIT_F64 : ISOBIT_F32,
          .product = size,
          .has_fast_kernel = !is_f64 && !is_f8};
}

Benchmark square(Dtype dtype, int64_t side) {
  Benchmark made = matmul(dtype, std::to_string(side), {1, side, side, side});
  made.slow_on_cpus = side > (dtype == ISOBIT_F32 ? 4096 : 2048);
  return made;
}

Benchmark oblong(int64_t batches, int64_t rows, int64_t terms, int64_t columns) {
  return matmul(ISOBIT_F32,
                fmt::format("{}{}x{}x{}", batches == 1 ? "" : fmt::format("{}x", batches), rows,
                            terms, columns),
                {batches, rows, terms, columns});
}

Benchmark conv2d(const std::string& label, const Convolution& size) {
  return {
      .name = "conv2d/f32/" + label,
      .op = "conv2d",
      .dtype = ISOBIT_F32,
      .inputs = {{size.images, size.channels, size.side, size.side},
                 {size.filters, size.channels / size.groups, size.taps, size.taps}},
      .peer_work = Work::convolution,
      .attributes = {{"stride", size.stride}, {"padding", size.padding()}, {"groups", size.groups}},
      .convolution = size,
      .has_fast_kernel = true};
}

Benchmark with_constant_b(Benchmark benchmark) {
  benchmark.name += "-constant";
  benchmark.constant_b = true;
  return benchmark;
}

}  // namespace

std::vector<Benchmark> list_products() {
  const Benchmark batched = matmul(ISOBIT_F32, "32x128", {32, 128, 128, 128});
  std::vector<Benchmark> all{batched};
  for (const int64_t side : {512, 1024, 2048, 4096, 8192}) all.push_back(square(ISOBIT_F32, side));
  for (const int64_t side : {1024, 4096}) {
    for (const Dtype dtype : {ISOBIT_F64, ISOBIT_F8E4M3, ISOBIT_F16, ISOBIT_BF16})
      all.push_back(square(dtype, side));
    Benchmark& beside_own = all.emplace_back(square(ISOBIT_BF16, side));
    beside_own.name += "-beside-bf16";
    beside_own.peer_dtype = ISOBIT_BF16;
  }
  const Benchmark layer = oblong(1, 197, 768, 3072);
  all.insert(all.end(),
             {matmul(ISOBIT_F32, "4096-matrix-vector", {1, 4096, 4096, 1}),
              matmul(ISOBIT_F32, "4096-vector-matrix", {1, 1, 4096, 4096}),
              with_constant_b(square(ISOBIT_F32, 4096)), layer, with_constant_b(layer),
              oblong(12, 197, 64, 197), oblong(1, 16, 1'000'000, 16), oblong(1, 4, 1'000'000, 4)});
  all.emplace_back(oblong(1, 128, 1'000'000, 128)).slow_on_cpus = true;
  all.push_back(
      with_structure(oblong(1, 64, 100'000, 64), conformance::find_structure("orthogonal")));
  for (const int64_t side : {1024, 4096}) {
    for (const conformance::Structure& structure : conformance::structures()) {
      all.push_back(with_structure(square(ISOBIT_F32, side), structure));
      all.back().slow_on_cpus = side == 4096;
    }
  }
  for (const Benchmark& benchmark : {square(ISOBIT_F32, 512), batched})
    all.push_back(swept(benchmark));

  // Layers of ResNet-50; the depthwise one is from MobileNetV2.
  const Benchmark middle =
      conv2d("3x3", {.images = 32, .channels = 64, .side = 56, .filters = 64, .taps = 3});
  all.insert(
      all.end(),
      {middle, with_constant_b(middle),
       conv2d("1x1", {.images = 32, .channels = 64, .side = 56, .filters = 256, .taps = 1}),
       conv2d("7x7",
              {.images = 32, .channels = 3, .side = 224, .filters = 64, .taps = 7, .stride = 2}),
       conv2d(
           "depthwise",
           {.images = 32, .channels = 144, .side = 56, .filters = 144, .taps = 3, .groups = 144})});
  return all;
}

}  // namespace isobit::bench
