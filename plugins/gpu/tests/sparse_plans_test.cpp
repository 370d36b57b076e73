// The sparse ops' launch plans, which need no GPU to be made.
#include "plugins/gpu/plan_sparse.hpp"
#include "testing/catch.hpp"

using namespace isobit;

namespace {

// It drops the tables.
class NoDevice final : public plugin::Device {
 public:
  isobit_plugin_memory* allocate(uint64_t) override { return nullptr; }
  void release(isobit_plugin_memory*) noexcept override {}
  void write(isobit_binding, std::span<const std::byte>) override {}
  void read(isobit_binding, std::span<std::byte>) override {}
  std::unique_ptr<plugin::Kernel> prepare(const plugin::Request&) override { return nullptr; }
};

struct Matrix {
  std::vector<int64_t> offsets{0};
  std::vector<int64_t> columns;

  [[nodiscard]] plugin::Sparse problem() const {
    return {.dtype = ISOBIT_F64, .index_dtype = ISOBIT_I64, .pattern = {offsets, columns}};
  }
};

// The lower triangle of a Poisson matrix.
Matrix grid(int64_t width, int64_t height, int64_t depth) {
  Matrix matrix;
  const int64_t plane = width * height;
  for (int64_t row = 0; row < plane * depth; ++row) {
    if (row >= plane) matrix.columns.push_back(row - plane);
    if (row % plane >= width) matrix.columns.push_back(row - width);
    if (row % width > 0) matrix.columns.push_back(row - 1);
    matrix.columns.push_back(row);
    matrix.offsets.push_back(std::ssize(matrix.columns));
  }
  return matrix;
}

gpu::Plan plan_solve(NoDevice& device, const Matrix& matrix, bool unit_diagonal = false) {
  plugin::Sparse problem = matrix.problem();
  problem.recipe = {.kind = RECURRENCE_SOLVE, .dtype = ISOBIT_F64, .right_sides = 1};
  problem.unit_diagonal = unit_diagonal;
  const Layout x = contiguous_layout(ISOBIT_F64, Shape{problem.pattern.rows()});
  const isobit_request raw{.size = sizeof raw, .op = "trsv", .outputs = &x, .output_count = 1};
  return gpu::plan_recurrence(device, plugin::Request(raw), problem, {.groups_meet = true});
}

int64_t launches(const gpu::Plan& plan, const std::string& kernel) {
  return std::ranges::count(plan.steps, kernel, &gpu::Step::kernel);
}

}  // namespace

TEST_CASE("a long chain of levels is cut into launches, and a large grid is not") {
  NoDevice device;
  CHECK(launches(plan_solve(device, grid(1000000, 1, 1)), "recurrence") == 31);
  CHECK(launches(plan_solve(device, grid(100, 100, 100)), "recurrence") == 1);
}

TEST_CASE("a failed pivot is explained from one read of the workspace") {
  NoDevice device;
  const gpu::Plan plan = plan_solve(device, grid(5, 1, 1));
  CHECK(plan.steps.back().kernel == "keep_failed_pivot");
  CHECK(launches(plan_solve(device, grid(5, 1, 1), true), "keep_failed_pivot") == 0);

  const FailedPivot failed{.target = 3, .bits = isobit_infinity(ISOBIT_F64)};
  const isobit_arguments arguments{.workspace = {nullptr, 512}};
  int reads = 0;
  testing::require_error(ISOBIT_NUMERICAL, "(index 3, counting from 0) is inf", [&] {
    plan.raise_fault(arguments, [&](isobit_binding source, std::span<std::byte> target) {
      ++reads;
      REQUIRE(source.offset == arguments.workspace.offset);
      REQUIRE(target.size() == sizeof failed);
      std::memcpy(target.data(), &failed, sizeof failed);
    });
  });
  CHECK(reads == 1);
}

TEST_CASE("groups share a product's row of over 4096 entries") {
  NoDevice device;
  for (const int64_t length : {4096, 4097}) {
    Matrix row{.offsets = {0, length}};
    for (int64_t column = 0; column < length; ++column) row.columns.push_back(column);
    const gpu::Plan plan = gpu::plan_sparse_product(device, row.problem(), {}, 0);
    CHECK(launches(plan, "spmv") == (length > 4096 ? 2 : 1));
  }
}
