#include "tools/bench/benchmarks.hpp"

#include <fmt/format.h>

#include <isobit/cpp/loader.hpp>

#include "tools/bench/allreduce.hpp"
#include "tools/bench/matrices.hpp"
#include "tools/bench/models.hpp"
#include "tools/bench/overheads.hpp"
#include "tools/bench/python_calls.hpp"

namespace isobit::bench {
namespace {

Benchmark reduction(const char* op, int64_t count, Dtype dtype = ISOBIT_F32) {
  return {fmt::format("{}/{}/{}", op, dtype_name(dtype), count),
          op,
          dtype,
          ISOBIT_NO_DTYPE,
          {{count}},
          Work::sum};
}

Benchmark column_sums(int64_t rows, int64_t columns) {
  return {.name = fmt::format("sum/f32/{}x{}-axis-0", rows, columns),
          .op = "sum",
          .dtype = ISOBIT_F32,
          .inputs = {{rows, columns}},
          .peer_work = Work::sum,
          .attributes = {{"axis", 0}}};
}

Benchmark along_rows(const char* op, int64_t rows, int64_t length) {
  std::vector<Shape> inputs(find_op(op).input_count, {length});
  inputs[0] = {rows, length};
  return {fmt::format("{}/f32/{}x{}", op, rows, length),
          op,
          ISOBIT_F32,
          ISOBIT_F32,
          inputs,
          Work::rows};
}

Benchmark elementwise(const char* op, Dtype dtype, int64_t count) {
  const isobit_op_info& info = find_op(op);
  const size_t inputs = (info.flags & ISOBIT_OP_VARIADIC) != 0 ? 2 : info.input_count;
  return {fmt::format("{}/{}/{}", op, dtype_name(dtype), count),
          op,
          dtype,
          ISOBIT_NO_DTYPE,
          std::vector<Shape>(inputs, {count}),
          Work::copy};
}

Benchmark cast(Dtype from, Dtype to, int64_t count) {
  return {fmt::format("cast/{}/to-{}-{}", dtype_name(from), dtype_name(to), count),
          "cast",
          from,
          to,
          {{count}},
          Work::copy};
}

Benchmark function(std::string_view op, Dtype dtype, int64_t count) {
  return {.name = fmt::format("{}/{}/{}", op, dtype_name(dtype), count),
          .op = std::string(op),
          .dtype = dtype,
          .out_dtype = dtype,
          .inputs = {{count}},
          .peer_work = Work::function,
          .positive = op == "log"};
}

Benchmark random(const char* op, Dtype dtype, int64_t count) {
  return {.name = fmt::format("{}/{}/{}", op, dtype_name(dtype), count),
          .op = op,
          .dtype = dtype,
          .out_dtype = dtype,
          .peer_work = Work::random,
          .generated = count,
          .attributes = {{"shape", count}}};
}

Benchmark fourier(const char* op, Dtype dtype, int64_t rows, int64_t length) {
  const std::string size = rows == 1 ? std::to_string(length) : fmt::format("{}x{}", rows, length);
  return {.name = fmt::format("{}/{}/{}", op, dtype_name(dtype), size),
          .op = op,
          .dtype = dtype,
          .inputs = {{rows, length}},
          .peer_work = Work::fourier};
}

Benchmark sparse(const char* op, Dtype dtype, Sparse matrix) {
  const std::string label = matrix == Sparse::poisson ? fmt::format("poisson-{}", poisson_side)
                            : matrix == Sparse::ties  ? "ties"
                                                      : "skewed";
  const Shape vector{matrix == Sparse::skewed ? skewed_rows : poisson_rows};
  return {.name = fmt::format("{}/{}/{}", op, dtype_name(dtype), label),
          .op = op,
          .dtype = dtype,
          .inputs = std::vector<Shape>(find_op(op).input_count - 3, vector),
          .peer_work = Work::sparse,
          .sparse = matrix};
}

}  // namespace

Benchmark swept(Benchmark benchmark) {
  benchmark.name += "/sweep";
  benchmark.sweeps = true;
  benchmark.has_fast_kernel = false;
  return benchmark;
}

Benchmark with_structure(Benchmark benchmark, const conformance::Structure& structure) {
  benchmark.name += std::string("-") + structure.name;
  benchmark.structure = &structure;
  benchmark.has_fast_kernel = false;
  return benchmark;
}

std::vector<Benchmark> list_benchmarks() {
  constexpr int64_t million = 1'000'000;
  std::vector<Benchmark> all = list_products();
  for (const char* op : {"sum", "mean"}) {
    for (const int64_t count : {million, 10 * million, 100 * million})
      all.push_back(reduction(op, count));
  }
  for (const int64_t count : {10 * million, 50 * million})
    all.push_back(reduction("sum", count, ISOBIT_F64));
  all.insert(all.end(), {column_sums(4096, 4096), column_sums(million, 64)});
  for (const conformance::Structure& structure : conformance::structures()) {
    if (structure.suits_sums)
      all.push_back(with_structure(reduction("sum", 10 * million), structure));
  }
  for (const char* op : {"amax", "argmax"}) all.push_back(reduction(op, 50 * million));
  all.push_back(elementwise("cumsum", ISOBIT_F32, 50 * million));
  for (const char* op : {"softmax", "layer_norm"}) {
    for (const int64_t rows : {12608, 65536}) all.push_back(along_rows(op, rows, 768));
  }
  for (const char* op : {"add", "mul"}) {
    all.push_back(elementwise(op, ISOBIT_F32, 10 * million));
    for (const Dtype dtype : {ISOBIT_F32, ISOBIT_F16, ISOBIT_BF16})
      all.push_back(elementwise(op, dtype, 100 * million));
  }
  for (const Dtype narrow : {ISOBIT_F16, ISOBIT_BF16}) {
    all.push_back(cast(ISOBIT_F32, narrow, 10 * million));
    all.push_back(cast(ISOBIT_F32, narrow, 100 * million));
    all.push_back(cast(narrow, ISOBIT_F32, 100 * million));
  }
  for (const char* op :
       {"sub", "div", "fma", "maximum", "less", "neg", "floor", "relu", "where", "concat"})
    all.push_back(elementwise(op, ISOBIT_F32, 50 * million));
  for (const Dtype dtype :
       {ISOBIT_F64, ISOBIT_F8E4M3, ISOBIT_I8, ISOBIT_I32, ISOBIT_I64, ISOBIT_C64})
    all.push_back(elementwise("mul", dtype, 50 * million));
  all.push_back(elementwise("sub", ISOBIT_F16, 50 * million));
  for (const Dtype other : {ISOBIT_F64, ISOBIT_F8E4M3, ISOBIT_F4E2M1, ISOBIT_U8, ISOBIT_I32}) {
    all.push_back(cast(ISOBIT_F32, other, 50 * million));
    all.push_back(cast(other, ISOBIT_F32, 50 * million));
  }
  all.push_back(cast(ISOBIT_I64, ISOBIT_I32, 50 * million));
  for (const char* op : {"exp", "log", "sin", "cos", "tanh", "erf"}) {
    for (const Dtype dtype : {ISOBIT_F32, ISOBIT_F64}) {
      for (const int64_t count : {10 * million, 400 * million / element_bytes(dtype)})
        all.push_back(function(op, dtype, count));
    }
  }
  all.push_back(random("random_bits", ISOBIT_U32, 100 * million));
  for (const char* op : {"random_uniform", "random_normal"}) {
    all.push_back(random(op, ISOBIT_F32, 10 * million));
    all.push_back(random(op, ISOBIT_F32, 100 * million));
    all.push_back(random(op, ISOBIT_F64, 50 * million));
  }
  for (const int64_t length : {16384, 51187, 65536})
    all.push_back(fourier("fft", ISOBIT_C128, 1, length));
  for (const int64_t rows : {64, 4096}) {
    all.push_back(fourier("fft", ISOBIT_C128, rows, 1000));
    all.push_back(fourier("fft", ISOBIT_C128, rows, 1024));
    all.push_back(fourier("fft", ISOBIT_C64, rows, 1024));
    all.push_back(fourier("rfft", ISOBIT_F64, rows, 1024));
  }
  all.push_back(sparse("spmv", ISOBIT_F64, Sparse::ties));
  for (const Sparse matrix : {Sparse::poisson, Sparse::skewed}) {
    all.push_back(sparse("spmv", ISOBIT_F32, matrix));
    for (const char* op : {"spmv", "trsv", "ilu0", "ic0"})
      all.push_back(sparse(op, ISOBIT_F64, matrix));
  }
  std::ranges::copy(list_overheads(), std::back_inserter(all));
  all.push_back(python_call_benchmark());
  std::ranges::copy(list_models(), std::back_inserter(all));
  std::ranges::copy(list_allreduces(), std::back_inserter(all));
  for (const char* op : {"sum", "mean"}) all.push_back(swept(reduction(op, million)));
  return all;
}

}  // namespace isobit::bench
