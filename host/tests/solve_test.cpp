// The solvers' API, and what crosses between host and device. tools/tests/test_solve.py holds the
// recipes to a model.
#include <isobit/draft/layer.h>

#include <cfenv>

#include "testing/catch.hpp"

namespace isobit::testing {
namespace {

// Five points on a square grid.
Csr poisson(const Device& device, int32_t side, double diagonal = 4) {
  std::vector<int32_t> offsets{0};
  std::vector<int32_t> columns;
  std::vector<double> values;
  for (int32_t row = 0; row < side * side; ++row) {
    for (const int32_t column : {row - side, row - 1, row, row + 1, row + side}) {
      const bool in_line = column / side == row / side || column % side == row % side;
      if (column < 0 || column >= side * side || !in_line) continue;
      columns.push_back(column);
      values.push_back(column == row ? diagonal : -1);
    }
    offsets.push_back(static_cast<int32_t>(columns.size()));
  }
  return Csr::upload<int32_t, double>(device, int64_t{side} * side, offsets, columns, values);
}

Tensor ramp(const Device& device, int64_t count, double start = 1) {
  std::vector<double> values;
  for (int64_t index = 0; index < count; ++index) {
    values.push_back(start + static_cast<double>(index));
  }
  return device.upload(std::span(values), {count});
}

struct Traffic {
  uint64_t read = 0;
  uint64_t written = 0;
  uint64_t allocations = 0;
  uint64_t preparations = 0;
};

// A layer's functions get no context.
isobit_plugin inner;
Traffic traffic;

Device open_counted() {
  const isobit_layer layer = [](void*, const isobit_plugin_info*, isobit_plugin* table) {
    inner = *table;
    table->read = [](auto* device, auto* memory, uint64_t offset, void* target, uint64_t bytes) {
      traffic.read += bytes;
      return inner.read(device, memory, offset, target, bytes);
    };
    table->write = [](auto* device, auto* memory, uint64_t offset, const void* from,
                      uint64_t bytes) {
      traffic.written += bytes;
      return inner.write(device, memory, offset, from, bytes);
    };
    table->allocate = [](auto* device, uint64_t bytes, auto** memory) {
      ++traffic.allocations;
      return inner.allocate(device, bytes, memory);
    };
    table->prepare = [](auto* device, const auto* request, auto** kernel, uint64_t* workspace) {
      ++traffic.preparations;
      return inner.prepare(device, request, kernel, workspace);
    };
  };
  isobit_device device;
  check(isobit_open_layered("cpu", nullptr, 0, layer, nullptr, &device));
  return Device(DeviceHandle(device));
}

template <class Work>
Traffic traffic_of(Work work) {
  traffic = {};
  work();
  return traffic;
}

TEST_CASE("no byte crosses to or from the host between a matrix and its triangular solves") {
  const Device device = open_counted();
  const Csr a = poisson(device, 20);
  const Tensor b = ramp(device, 400);
  Tensor x;
  const Traffic between = traffic_of([&] {
    const Triangles lu = split_lu(ilu0(a));
    x = trsv(lu.lower, b, {.attributes = {{"unit_diagonal", true}}});
    x = trsv(lu.upper, x, {.attributes = {{"lower", false}}});
    const Csr l = ic0(extract_lower(a));
    x = spmv(a, trsv(l, trsv(l, x), {.attributes = {{"transpose", true}}}));
  });
  CHECK(between.read == 0);
  CHECK(between.written == 0);
  CHECK(traffic_of([&] { (void)x.to_bytes(); }).read == 400 * sizeof(double));
}

TEST_CASE("an iteration moves a few scalars whatever the size, and allocates nothing") {
  const Device device = open_counted();
  // The most dot products and updates in an iteration; for GMRES, in the sixth.
  for (const auto& [name, scalars] : {std::pair{"cg", 3U}, {"bicgstab", 6U}, {"gmres", 8U}}) {
    for (const std::string preconditioner : {"none", "jacobi", "ic0", "ilu0"}) {
      const std::string method = name;
      INFO(method << " with " << preconditioner);
      const auto measure = [&](int32_t side, int64_t iterations) {
        const Csr a = poisson(device, side);
        const Tensor b = ramp(device, a.row_count());
        const SolveOptions options{
            .method = method, .preconditioner = preconditioner, .max_iterations = iterations};
        Traffic counted =
            traffic_of([&] { REQUIRE(solve(a, b, options).iterations == iterations); });
        // Where each row's diagonal is.
        if (preconditioner == "jacobi") counted.written -= a.row_count() * sizeof(int64_t);
        return counted;
      };
      const Traffic large = measure(40, 6);
      const Traffic small = measure(20, 6);
      const Traffic shorter = measure(20, 5);
      CHECK(large.read == small.read);
      CHECK(large.written == small.written);
      CHECK(small.read > shorter.read);
      CHECK(small.read - shorter.read <= scalars * sizeof(double));
      CHECK(small.written - shorter.written <= scalars * sizeof(double));
      CHECK(std::max(small.read, small.written) <= (6 * scalars + 16) * sizeof(double));

      const Csr a = poisson(device, 20);
      Solver solver(a, {.method = method, .preconditioner = preconditioner});
      const Tensor b = ramp(device, 400);
      const Traffic run = traffic_of([&] { REQUIRE(solver.solve(b).converged()); });
      CHECK(run.allocations == 1);  // x.
      CHECK(run.preparations == 0);
    }
  }
}

TEST_CASE("a solver that is kept gives the bits of a new one, for any b and new values") {
  const Device device = open();
  const Csr a = poisson(device, 6);
  const Csr other = poisson(device, 6, 5.5);
  const Tensor b = ramp(device, 36);
  const Tensor second = ramp(device, 36, -20);
  for (const char* preconditioner : {"none", "jacobi", "ic0", "ilu0"}) {
    const SolveOptions options{.method = "gmres", .preconditioner = preconditioner};
    Solver solver(a, options);
    CHECK(solver.solve(b).x.digest() == solve(a, b, options).x.digest());
    CHECK(solver.solve(second).x.digest() == solve(a, second, options).x.digest());
    solver.update(other.values());
    CHECK(solver.solve(b).x.digest() == solve(other, b, options).x.digest());
  }
}

TEST_CASE("a solver whose update failed refuses to run until one succeeds") {
  const Device device = open();
  const Csr a = poisson(device, 3);
  const Tensor b = ramp(device, 9);
  Solver solver(a, {.preconditioner = "ic0"});
  require_error(ISOBIT_NUMERICAL, "index 0", [&] { solver.update(neg(a.values())); });
  require_error(ISOBIT_INVALID_ARGUMENT, "last update failed", [&] { (void)solver.solve(b); });
  require_error(ISOBIT_INVALID_ARGUMENT, "has 33 entries", [&] { solver.update(b); });
  solver.update(a.values());
  CHECK(solver.solve(b).converged());
}

TEST_CASE("the progress callback sees each iteration, and can stop the run or throw") {
  const Device device = open();
  const Csr a = poisson(device, 6);
  const Tensor b = ramp(device, 36);
  std::vector<int64_t> seen;
  double last = 0;
  const Solution stopped = solve(a, b, {.progress = [&](int64_t iteration, double estimate) {
                                   seen.push_back(iteration);
                                   last = estimate;
                                   return iteration < 3;
                                 }});
  CHECK(seen == std::vector<int64_t>{1, 2, 3});
  CHECK(stopped.outcome == ISOBIT_SOLVE_STOPPED);
  CHECK(std::abs(last / stopped.residual - 1) < 1e-9);
  CHECK(stopped.x.digest() == solve(a, b, {.max_iterations = 3}).x.digest());

  std::optional<Solver> solver;
  solver.emplace(
      a, SolveOptions{.progress = [&](int64_t, double) { return solver->solve(b).converged(); }});
  require_error(ISOBIT_INVALID_ARGUMENT, "in use", [&] { (void)solver->solve(b); });
}

TEST_CASE("the caller's rounding mode and b's strides change no bit of a solution") {
  const Device device = open();
  const Csr a = poisson(device, 6);
  const Tensor b = strided(ramp(device, 72), {36}, {-2}, 71);
  const uint64_t expected = solve(a, run("copy", {b})).x.digest();
  std::fesetround(FE_UPWARD);
  const Solution solution =
      solve(a, b, {.progress = [](int64_t, double) { return std::fesetround(FE_DOWNWARD) == 0; }});
  const int mode = std::fegetround();
  std::fesetround(FE_TONEAREST);
  CHECK(mode == FE_UPWARD);
  CHECK(solution.x.digest() == expected);
}

TEST_CASE("the C API takes no options, and refuses what is not sized, stale or elsewhere") {
  const Device device = open();
  const Csr a = poisson(device, 2);
  const isobit_csr matrix = a.raw();
  const std::vector<double> twos(4, 2);
  const Tensor b = device.upload(std::span(twos), {4});
  isobit_tensor x;
  isobit_solve_result result{};
  const auto refuses = [&](const char* part, const Tensor& given,
                           const isobit_solve_options* options) {
    require_error(ISOBIT_INVALID_ARGUMENT, part,
                  [&] { check(isobit_solve(&matrix, &given.raw(), options, &x, &result)); });
  };
  refuses("result.size", b, nullptr);
  result.size = sizeof result;
  const isobit_solve_options unsized{};
  refuses("options.size", b, &unsized);
  refuses("another device", ramp(open("cpu", {{"isa", "scalar"}}), 4), nullptr);
  refuses("b is f32", cast(b, ISOBIT_F32), nullptr);

  check(isobit_solve(&matrix, &b.raw(), nullptr, &x, &result));
  CHECK(Tensor(device.handle(), x).to_vector<double>() == std::vector<double>(4, 1));
  CHECK(result.outcome == ISOBIT_SOLVE_CONVERGED);

  const isobit_solver stale = Solver(a).raw();
  CHECK(isobit_run_solver(stale, &b.raw(), &x, &result) == ISOBIT_STALE_HANDLE);
}

}  // namespace
}  // namespace isobit::testing
