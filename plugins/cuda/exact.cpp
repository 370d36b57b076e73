#include <functional>

#include "plugins/cuda/kernels.hpp"

namespace isobit::cuda {
namespace {

void multiply_panel(const Cublas& cublas, const Panel& panel, std::byte* workspace) {
  const auto operand = [&](const PackedLines& side, bool transposed) {
    return Gemm::Operand{{transposed, panel.padded_terms},
                         side.batches == 1 ? 0 : side.count * panel.padded_terms};
  };
  const Gemm gemm{.dtype = ISOBIT_F64,
                  .out_dtype = ISOBIT_F64,
                  .batches = panel.batches,
                  .rows = panel.rows.count,
                  .columns = panel.columns.count,
                  .terms = panel.padded_terms,
                  .a = operand(panel.rows, false),
                  .b = operand(panel.columns, true),
                  .output = {{false, panel.columns.count}, panel.rows.count * panel.columns.count}};
  cublas.enqueue(gemm, workspace + panel.rows.wide, workspace + panel.columns.wide,
                 workspace + panel.sums);
}

// Only code for Hopper and later waits for the kernel before it.
bool can_overlap(CUfunction function) {
  int architecture = 0;
  check(driver().cuFuncGetAttribute(&architecture, CU_FUNC_ATTRIBUTE_PTX_VERSION, function),
        "query a kernel");
  return architecture >= 90;
}

class ExactKernel final : public Kernel {
 public:
  ExactKernel(Resources& resources, gpu::Plan plan)
      : Kernel(resources), plan_(resources, std::move(plan)) {}
  [[nodiscard]] uint64_t workspace_bytes() const override { return plan_.workspace_bytes(); }
  void enqueue(const isobit_arguments& arguments) const override { plan_.enqueue(arguments); }
  void raise_fault(const isobit_arguments& arguments) const override {
    plan_.raise_fault(arguments);
  }

 private:
  LoadedPlan plan_;
};

}  // namespace

LoadedPlan::LoadedPlan(Resources& resources, gpu::Plan plan)
    : resources_(resources), plan_(std::move(plan)) {
  for (gpu::Step& step : plan_.steps) {
    const bool replaced = step.kernel == "multiply" &&
                          std::get<ProductParameters>(step.parameters).panel.keeps_wide != 0;
    functions_.push_back(replaced ? nullptr
                                  : resources.context().function(step.module, step.kernel));
    step.overlaps = step.overlaps && can_overlap(functions_.back());
  }
}

void LoadedPlan::enqueue(const isobit_arguments& arguments) const {
  gpu::Bindings bindings{};
  std::array<void*, 2 + 2 * std::tuple_size_v<gpu::Bindings>> values{};
  for (size_t index = 0; index < bindings.size(); ++index) {
    values[2 + 2 * index] = &bindings[index].memory;
    values[3 + 2 * index] = &bindings[index].offset;
  }
  for (size_t index = 0; index < plan_.steps.size(); ++index) {
    const gpu::Step& step = plan_.steps[index];
    if (functions_[index] == nullptr) {
      // One call does the work of all the launches that the step was split into.
      if (step.first_group != 0) continue;
      multiply_panel(*resources_.cublas(), std::get<ProductParameters>(step.parameters).panel,
                     pointer_of(arguments.workspace) + step.workspace);
      continue;
    }
    bindings = plan_.bind(step, arguments);
    values[0] = const_cast<std::byte*>(step.parameter_bytes().data());
    values[1] = const_cast<int64_t*>(&step.first_group);
    CUlaunchAttribute overlap{.id = CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_STREAM_SERIALIZATION};
    overlap.value.programmaticStreamSerializationAllowed = 1;
    const CUlaunchConfig grid{.gridDimX = static_cast<unsigned>(step.groups),
                              .gridDimY = 1,
                              .gridDimZ = 1,
                              .blockDimX = static_cast<unsigned>(resources_.limits().group_size),
                              .blockDimY = 1,
                              .blockDimZ = 1,
                              .hStream = resources_.context().stream(),
                              .attrs = &overlap,
                              .numAttrs = step.overlaps ? 1U : 0U};
    check(driver().cuLaunchKernelEx(&grid, functions_[index], values.data(), nullptr),
          "launch a kernel");
  }
}

void LoadedPlan::raise_fault(const isobit_arguments& arguments) const {
  plan_.raise_fault(arguments, std::bind_front(&Context::read, &resources_.context()));
}

std::unique_ptr<Kernel> load_plan(Resources& resources, gpu::Plan plan) {
  return std::make_unique<ExactKernel>(resources, std::move(plan));
}

std::unique_ptr<Kernel> prepare_exact(Resources& resources, const plugin::Problem& problem,
                                      int64_t chunk) {
  gpu::Limits limits = resources.limits();
  // Asking for cuBLAS starts it, so a first plan tells whether it is needed.
  gpu::Plan plan = gpu::make_plan(problem, limits, ISOBIT_EXACT, chunk);
  limits.vendor_product = std::ranges::count(plan.steps, "multiply", &gpu::Step::kernel) > 0 &&
                          resources.cublas() != nullptr;
  if (limits.vendor_product) plan = gpu::make_plan(problem, limits, ISOBIT_EXACT, chunk);
  return std::make_unique<ExactKernel>(resources, std::move(plan));
}

}  // namespace isobit::cuda
