// The plans of products, for devices that need not be present.
#include "plugins/gpu/routes.hpp"
#include "testing/catch.hpp"

namespace isobit::gpu {
namespace {

struct Size {
  int64_t rows;
  int64_t terms;
  int64_t columns;
  int64_t batches = 1;
};

// As the OpenCL plugin sees an H200.
Limits unknown_speeds() { return {.compute_units = 132}; }

Limits on_cuda(Speeds in_a_cycle) {
  constexpr double cycles = 1700 * 132;
  return {.vendor_product = true,
          .byte_sums = false,
          .groups_meet = true,
          .compute_units = 132,
          .speeds = {in_a_cycle.bytes * cycles, in_a_cycle.f64 * cycles,
                     in_a_cycle.f64_matrix * cycles, in_a_cycle.i8_matrix * cycles}};
}

Limits hopper() {
  Limits limits = on_cuda({12, 64, 128, 3000});
  limits.byte_sums = limits.ring_tiles = true;
  return limits;
}

Limits slow_f64() { return on_cuda({5, 2, 0, 700}); }

Plan plan_for(Dtype dtype, Size size, const Limits& limits) {
  const auto dense = [&](int64_t rows, int64_t columns) {
    return Matrices{
        {1, {size.batches}, {rows * columns}}, {1, {rows}, {columns}}, {1, {columns}, {1}}};
  };
  const plugin::Product product{.dtype = dtype,
                                .out_dtype = dtype,
                                .bias_dtype = ISOBIT_NO_DTYPE,
                                .batches = size.batches,
                                .rows = size.rows,
                                .columns = size.columns,
                                .terms = size.terms,
                                .a = dense(size.rows, size.terms),
                                .b = dense(size.terms, size.columns),
                                .output = dense(size.rows, size.columns)};
  if (dtype != ISOBIT_F64) return plan_product(product, limits, false, 0, nullptr);
  return plan_fold({{FOLD_SUM, dtype, dtype, 1, 1}, product}, limits, 0, nullptr);
}

int64_t count_of(const Plan& plan, const std::string& kernel) {
  return std::ranges::count(plan.steps, kernel, &Step::kernel);
}

TEST_CASE("a product's plan fits the workspace, and stays short") {
  const Size size =
      GENERATE(Size{4, 1'000'000, 4}, Size{8, 1'000'000, 8}, Size{16, 1'000'000, 16},
               Size{64, 20'000, 64}, Size{128, 3'000'000, 128}, Size{8, 100'000, 8, 200},
               Size{197, 64, 197, 12}, Size{4096, 4096, 4096});
  const int64_t limit = GENERATE(1 << 16, 1 << 18, 1 << 20, 1 << 22, 1 << 26, 1 << 30);
  const std::string route = GENERATE("auto", "wide", "tiles", "residues");
  for (Limits limits : {hopper(), slow_f64(), unknown_speeds()}) {
    limits.workspace_bytes = limit;
    limits.route = route;
    for (const Dtype dtype : {ISOBIT_F32, ISOBIT_F64}) {
      CAPTURE(size.rows, size.terms, limit, route, limits.speeds.f64, dtype);
      const Plan plan = plan_for(dtype, size, limits);
      CHECK(plan.workspace_bytes <= static_cast<uint64_t>(limit));
      CHECK(plan.steps.size() <= 8192);
    }
  }
}

TEST_CASE("long sums with few tiles of outputs fill the device") {
  const int64_t side = GENERATE(16, 64, 65, 128, 256);
  for (const Limits& limits : {hopper(), unknown_speeds()}) {
    for (const Dtype dtype : {ISOBIT_F32, ISOBIT_F64}) {
      CAPTURE(side, limits.speeds.f64, dtype);
      const Plan plan = plan_for(dtype, {side, 1'000'000, side}, limits);
      CHECK(plan.steps.size() <= 4);
      CHECK(plan.steps.front().groups >= limits.compute_units);
    }
  }
}

TEST_CASE("a product whose residues would be cut too finely takes the next route") {
  Limits limits = hopper();
  limits.workspace_bytes = 8 << 20;
  CHECK(count_of(plan_for(ISOBIT_F32, {4096, 4096, 4096}, limits), "multiply_residues") == 0);
  CHECK(count_of(plan_for(ISOBIT_F32, {4096, 4096, 4096}, limits), "matrix_tiles") == 1);
}

TEST_CASE("ten times the elements take about ten times the workspace, at most") {
  const auto [small, large] = GENERATE(table<Size, Size>({
      {{1296, 1296, 1296}, {4098, 4098, 4098}},
      {{2590, 2590, 2590}, {8190, 8190, 8190}},
      {{64, 100'000, 64}, {64, 1'000'000, 64}},
      {{197, 64, 197, 120}, {197, 64, 197, 1200}},
  }));
  const std::string route = GENERATE("wide", "tiles", "residues");
  for (Limits limits : {hopper(), slow_f64(), unknown_speeds()}) {
    limits.route = route;
    CAPTURE(small.rows, small.terms, route, limits.speeds.f64);
    // Longer sums may take another modulus.
    CHECK(plan_for(ISOBIT_F32, large, limits).workspace_bytes <=
          12 * plan_for(ISOBIT_F32, small, limits).workspace_bytes);
  }
}

TEST_CASE("the limit that test_opencl.py sets cuts residues into panels") {
  Limits limits = unknown_speeds();
  limits.route = "residues";
  limits.workspace_bytes = 600'000;
  CHECK(count_of(plan_for(ISOBIT_F32, {130, 150, 70}, limits), "rebuild") > 1);
  CHECK(count_of(plan_for(ISOBIT_F64, {70, 75, 67}, limits), "rebuild") > 1);
}

TEST_CASE("a huge product keeps its panels, however many") {
  CHECK(count_of(plan_for(ISOBIT_F32, {65536, 32768, 65536}, slow_f64()), "rebuild") > 1024);
}

}  // namespace
}  // namespace isobit::gpu
