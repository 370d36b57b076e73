// Sparse matrices through the application's API: their checks, and what the host keeps of a
// pattern.
#include <isobit/draft/layer.h>

#include <numeric>

#include "testing/catch.hpp"

namespace isobit::testing {
namespace {

using Indices = std::vector<int32_t>;
using Reals = std::vector<double>;

template <class T>
Tensor vector_of(const Device& device, const std::vector<T>& values) {
  return device.upload(std::span(values), {std::ssize(values)});
}

Csr matrix_of(const Device& device, int64_t width, const Indices& offsets, const Indices& columns,
              const Reals& values) {
  return Csr::upload<int32_t, double>(device, width, offsets, columns, values);
}

// [[4, 2, 0], [2, 5, 4], [0, 4, 13]], which is L times its transpose for [[2], [1, 2], [0, 2, 3]].
Csr tridiagonal(const Device& device) {
  return matrix_of(device, 3, {0, 2, 5, 7}, {0, 1, 0, 1, 2, 1, 2}, {4, 2, 2, 5, 4, 4, 13});
}

struct Counts {
  isobit_plugin table;
  int prepared;
  uint64_t bytes_read;
} counts;

Device counted_cpu() {
  const isobit_layer layer = [](void*, const isobit_plugin_info*, isobit_plugin* table) {
    counts = {*table, 0, 0};
    table->prepare = [](isobit_plugin_device* device, const isobit_request* request,
                        isobit_plugin_kernel** kernel, uint64_t* workspace_bytes) {
      ++counts.prepared;
      return counts.table.prepare(device, request, kernel, workspace_bytes);
    };
    table->read = [](isobit_plugin_device* device, isobit_plugin_memory* memory, uint64_t offset,
                     void* target, uint64_t bytes) {
      counts.bytes_read += bytes;
      return counts.table.read(device, memory, offset, target, bytes);
    };
  };
  isobit_device device;
  check(isobit_open_layered("cpu", nullptr, 0, layer, nullptr, &device));
  return Device(DeviceHandle(device));
}

TEST_CASE("a bad pattern is refused with its place, when it is made or first used") {
  const Device device = open("cpu");
  const auto refuses = [&](const Indices& offsets, const Indices& columns, const char* part) {
    const Reals values(columns.size());
    require_error(ISOBIT_INVALID_ARGUMENT, part,
                  [&] { matrix_of(device, 3, offsets, columns, values); });
    require_error(ISOBIT_INVALID_ARGUMENT, part, [&] {
      run("spmv", {vector_of(device, offsets), vector_of(device, columns),
                   vector_of(device, values), vector_of(device, Reals(3))});
    });
  };
  refuses({1, 2}, {0, 1}, "starts at 1");
  refuses({0, 2, 1, 2}, {0, 1}, "falls from 2 to 1 at index 2");
  refuses({0, 9, 2}, {0, 1}, "falls from 9 to 2");
  refuses({0, 1}, {0, 1}, "ends at 1, but there are 2 entries");
  refuses({0, 1, 2}, {0, -1}, "row 1 has the negative column -1");
  refuses({0, 0, 2}, {1, 3}, "row 1 has column 3, at index 1");
  refuses({0, 2}, {1, 0}, "row 0 has column 0 after column 1");
  refuses({0, 2}, {1, 1}, "sorted and unique");
}

TEST_CASE("tensors that cannot be a matrix, or do not fit it, are refused") {
  const Device device = open("cpu");
  const Csr a = tridiagonal(device);
  const Tensor x = vector_of(device, Reals{1, 1, 1});
  const auto refuses = [](const char* part, auto body) {
    require_error(ISOBIT_INVALID_ARGUMENT, part, body);
  };
  refuses("must be i32 or i64", [&] { run("spmv", {x, a.columns(), a.values(), x}); });
  refuses("cast one", [&] { Csr(cast(a.offsets(), ISOBIT_I64), a.columns(), a.values(), 3); });
  refuses("each entry has one", [&] { return a.with_values(x); });
  refuses("one element more",
          [&] { Csr(a.offsets().narrow(0, 0, 0), a.columns(), a.values(), 3); });
  refuses("x has 2 elements", [&] { spmv(a, x.narrow(0, 0, 2)); });
  refuses("has 3 rows", [&] { trsv(a, x.narrow(0, 0, 2)); });
  refuses("must be square", [&] { ilu0(matrix_of(device, 2, {0, 1}, {0}, {1})); });
  refuses("must be square", [&] {
    run_all(device, "ic0", matrix_of(device, 2, {0, 1}, {1}, {1}).tensors());
  });
  refuses("not negative", [&] { ilu0(a, {.attributes = {{"threshold", -1}}}); });
  refuses("finite in f32", [&] {
    ilu0(a.with_values(cast(a.values(), ISOBIT_F32)), {.attributes = {{"shift", 1e39}}});
  });
  refuses("has the outputs offsets, columns, values", [&] { run("ilu0", a.tensors()); });
  refuses("from tensors", [&] {
    infer("ilu0", {a.offsets().layout(), a.columns().layout(), a.values().layout()});
  });
}

TEST_CASE("the factors of a small matrix are those worked out on paper") {
  const Device device = open("cpu");
  const Csr a = tridiagonal(device);
  const Tensor b = spmv(a, vector_of(device, Reals{1, 2, 3}));
  REQUIRE(b.to_vector<double>() == Reals{8, 24, 47});

  const Csr l = ic0(a);
  REQUIRE(l.columns().to_vector<int32_t>() == Indices{0, 0, 1, 1, 2});
  REQUIRE(l.values().to_vector<double>() == Reals{2, 1, 2, 2, 3});
  REQUIRE(trsv(l, trsv(l, b), {.attributes = {{"transpose", true}}}).to_vector<double>() ==
          Reals{1, 2, 3});

  const auto [lower, upper] = split_lu(ilu0(a));
  REQUIRE(lower.offsets().to_vector<int32_t>() == Indices{0, 0, 1, 2});
  REQUIRE(lower.values().to_vector<double>() == Reals{0.5, 1});
  REQUIRE(upper.values().to_vector<double>() == Reals{4, 2, 4, 4, 9});
  const Tensor y = trsv(lower, b, {.attributes = {{"unit_diagonal", true}}});
  REQUIRE(trsv(upper, y, {.attributes = {{"lower", false}}}).to_vector<double>() == Reals{1, 2, 3});
  REQUIRE(extract_lower(a).values().to_vector<double>() == Reals{4, 2, 5, 4, 13});
}

TEST_CASE("a failed pivot names its row, the cause and a remedy") {
  const Device device = open("cpu");
  const Csr a = tridiagonal(device);
  const auto fails = [](const char* part, auto body) {
    require_error(ISOBIT_NUMERICAL, part, body);
  };
  const Csr singular = a.with_values(vector_of(device, Reals{4, 2, 2, 1, 4, 4, 13}));
  fails("row 1 (index 1, counting from 0) is zero; set a diagonal shift", [&] { ilu0(singular); });
  fails("is -3, which is negative", [&] {
    ic0(a.with_values(vector_of(device, Reals{4, 2, 2, 5, 4, 4, 1})));
  });
  fails("is 4, which is within the threshold of 4", [&] {
    ilu0(a, {.attributes = {{"threshold", 4}}});
  });
  const Csr crossed = matrix_of(device, 2, {0, 1, 2}, {1, 0}, {1, 1});
  fails("row 0 (index 0, counting from 0) has no diagonal entry", [&] { ilu0(crossed); });
  REQUIRE(ilu0(crossed, {.attributes = {{"shift", 2}}}).values().to_vector<double>() ==
          Reals{2, 1, 0.5, 1.5});
}

TEST_CASE("a pattern is analysed once, for any values, and is never read back") {
  const Device device = counted_cpu();
  const Csr a = tridiagonal(device);
  const Tensor b = vector_of(device, Reals{4, 10, 12});
  const Csr quadrupled = a.with_values(vector_of(device, Reals{16, 8, 8, 20, 16, 16, 52}));
  const Tensor first = trsv(ic0(a), b);
  REQUIRE(counts.prepared == 2);
  const Tensor second = trsv(ic0(quadrupled), b);
  REQUIRE(counts.prepared == 2);
  REQUIRE(counts.bytes_read == 0);
  REQUIRE(first.to_vector<double>() == Reals{2, 4, 4.0 / 3});
  REQUIRE(second.to_vector<double>() == Reals{1, 2, 2.0 / 3});
}

TEST_CASE("a pattern that is written is checked again") {
  const Device device = open("cpu");
  const Csr a = matrix_of(device, 2, {0, 1}, {0}, {3});
  const Tensor x = vector_of(device, Reals{5, 7});
  const Tensor y = spmv(a, x);
  const std::vector<Tensor> inputs{a.offsets(), a.columns(), a.values(), x};
  const Kernel kernel(device, "spmv", inputs, {y});

  const int32_t outside = 1 << 30;
  check(isobit_write(a.columns().raw().buffer, 0, &outside, sizeof outside));
  require_error(ISOBIT_INVALID_ARGUMENT, "x has 2 elements", [&] { spmv(a, x); });
  require_error(ISOBIT_INVALID_ARGUMENT, "not the pattern that was prepared",
                [&] { kernel.launch(inputs, {y}); });

  const auto copy_in = [&](int32_t column) {
    const Tensor source = vector_of(device, Indices{column});
    Kernel(device, "copy", {source}, {a.columns()}).launch({source}, {a.columns()});
  };
  copy_in(1);
  REQUIRE(spmv(a, x).to_vector<double>() == Reals{21});
  copy_in(0);
  kernel.launch(inputs, {y});
  REQUIRE(y.to_vector<double>() == Reals{15});
}

TEST_CASE("a chain of a million levels is solved") {
  constexpr int32_t rows = 1'000'000;
  Indices offsets(rows + 1);
  std::iota(offsets.begin() + 1, offsets.end(), 0);
  Indices columns(rows - 1);
  std::iota(columns.begin(), columns.end(), 0);
  const Device device = open("cpu");
  const Tensor x = trsv(matrix_of(device, rows, offsets, columns, Reals(rows - 1, -1)),
                        vector_of(device, Reals(rows, 1)),
                        {.attributes = {{"unit_diagonal", true}}, .threads = 2});
  Reals counting(rows);
  std::iota(counting.begin(), counting.end(), 1);
  REQUIRE(static_cast<bool>(x.to_vector<double>() == counting));
}

}  // namespace
}  // namespace isobit::testing
