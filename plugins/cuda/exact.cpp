#include <functional>

#include "plugins/cuda/kernels.hpp"
#include "plugins/cuda/residue_product.hpp"
#include "plugins/cuda/stream.hpp"

namespace isobit::cuda {
namespace {

Gemm panel_gemm(const Panel& panel, Dtype dtype, Dtype out_dtype) {
  const auto operand = [&](const PackedLines& side, bool transposed) {
    return Gemm::Operand{{transposed, panel.padded_terms},
                         side.batches == 1 ? 0 : side.padded_count * panel.padded_terms};
  };
  const int64_t rows = panel.rows.padded_count;
  const int64_t columns = panel.columns.padded_count;
  return {.dtype = dtype,
          .out_dtype = out_dtype,
          .batches = panel.batches,
          .rows = rows,
          .columns = columns,
          .terms = panel.padded_terms,
          .a = operand(panel.rows, false),
          .b = operand(panel.columns, true),
          .output = {{false, columns}, rows * columns}};
}

void multiply_wide(const Cublas& cublas, const Panel& panel, PanelMemory memory) {
  cublas.enqueue(memory.lane, panel_gemm(panel, ISOBIT_F64, ISOBIT_F64),
                 memory.rows + panel.rows.wide, memory.columns + panel.columns.wide,
                 memory.workspace + panel.sums);
}

void multiply_residues(const Cublas& cublas, const ResidueParameters& parameters,
                       PanelMemory memory) {
  const Panel& panel = parameters.product.panel;
  Gemm gemm = panel_gemm(panel, ISOBIT_I8, ISOBIT_I32);
  const int64_t a_plane = panel.rows.batches * gemm.rows * panel.padded_terms;
  const int64_t b_plane = panel.columns.batches * gemm.columns * panel.padded_terms;
  const int64_t sums_plane = panel.batches * gemm.rows * gemm.columns * 4;
  // Unless a batch shares an operand, the moduli can be one more axis of it. That saves launches,
  // but cuBLAS's kernels for a single large product are quicker.
  const int64_t moduli = parameters.moduli.count;
  const int64_t at_once = panel.rows.batches == panel.columns.batches &&
                                  panel.rows.batches == panel.batches &&
                                  gemm.rows * gemm.columns * gemm.batches < 4096 * 2048
                              ? moduli
                              : 1;
  if (at_once > 1) {
    gemm.batches *= at_once;
    gemm.a.batch_stride = a_plane / panel.batches;
    gemm.b.batch_stride = b_plane / panel.batches;
  }
  for (int64_t segment = 0; segment < parameters.segments; ++segment) {
    const int64_t first = segment * MOST_RESIDUE_TERMS;
    gemm.terms = std::min<int64_t>(panel.padded_terms - first, MOST_RESIDUE_TERMS);
    for (int64_t modulus = 0; modulus < moduli; modulus += at_once) {
      cublas.enqueue(memory.lane, gemm,
                     memory.rows + panel.rows.residues + modulus * a_plane + first,
                     memory.columns + panel.columns.residues + modulus * b_plane + first,
                     memory.workspace + panel.sums + (segment * moduli + modulus) * sums_plane);
    }
  }
}

bool is_hoppers_product(const gpu::Step& step) {
  const auto* residues = std::get_if<ResidueParameters>(&step.parameters);
  return residues != nullptr && residues->sum_bytes == 1 && step.kernel == "multiply_residues";
}

bool is_product(const gpu::Step& step) {
  return step.module.file == "multiply" || step.kernel == "multiply_residues";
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
  ExactKernel(Resources& resources, gpu::Plan plan, const isobit_binding* constants = nullptr)
      : Kernel(resources), plan_(resources, std::move(plan)) {
    plan_.prepare(constants);
  }
  [[nodiscard]] uint64_t workspace_bytes() const override { return plan_.workspace_bytes(); }
  void enqueue(const Lane& lane, const isobit_arguments& arguments) const override {
    plan_.enqueue(lane, arguments);
  }
  [[nodiscard]] bool leaves_record() const noexcept override { return plan_.may_fail(); }
  void read_record(isobit_binding workspace) const override { plan_.raise_fault(workspace); }

 private:
  LoadedPlan plan_;
};

}  // namespace

LoadedPlan::LoadedPlan(Resources& resources, gpu::Plan plan)
    : resources_(resources), plan_(std::move(plan)) {
  for (gpu::Step& step : plan_.steps) {
    if (is_hoppers_product(step)) {
      residue_product_ = load_residue_product(resources.context());
      functions_.push_back(nullptr);
      continue;
    }
    if (is_product(step)) cublas_ = resources.cublas();
    const bool replaced = is_product(step) && cublas_ != nullptr;
    functions_.push_back(replaced ? nullptr
                                  : resources.context().function(step.module, step.kernel));
    if (step.module.file == "ring_tiles") allow_shared_bytes(functions_.back(), RING_BYTES);
    step.overlaps = step.overlaps && can_overlap(functions_.back());
  }
}

void LoadedPlan::prepare(const isobit_binding* constants) {
  if (plan_.preparing_steps == 0) return;
  plan_.kept_memory = resources_.context().allocate_kept(plan_.kept_bytes);
  const isobit_binding unused{plan_.kept_memory.get(), 0};
  resources_.context().run([&](const Lane& lane) {
    enqueue(lane, {.inputs = constants, .outputs = &unused, .workspace = unused}, 0,
            plan_.preparing_steps);
  });
}

void LoadedPlan::enqueue(const Lane& lane, const isobit_arguments& arguments, size_t begin,
                         size_t end) const {
  gpu::Bindings bindings{};
  std::array<void*, 2 + 2 * std::tuple_size_v<gpu::Bindings>> values{};
  for (size_t index = 0; index < bindings.size(); ++index) {
    values[2 + 2 * index] = &bindings[index].memory;
    values[3 + 2 * index] = &bindings[index].offset;
  }
  for (size_t index = begin; index < end; ++index) {
    const gpu::Step& step = plan_.steps[index];
    bindings = plan_.bind(step, arguments);
    if (functions_[index] == nullptr) {
      // One call does the work of all the launches that the step was split into.
      if (step.first_group != 0) continue;
      const PanelMemory memory{lane, pointer_of(bindings[0]), pointer_of(bindings[1]),
                               pointer_of(bindings.back())};
      const auto* residues = std::get_if<ResidueParameters>(&step.parameters);
      if (is_hoppers_product(step)) {
        enqueue_residue_product(residue_product_, *residues, memory, resources_.limits());
      } else if (residues != nullptr) {
        multiply_residues(*cublas_, *residues, memory);
      } else {
        multiply_wide(*cublas_, std::get<ProductParameters>(step.parameters).panel, memory);
      }
      continue;
    }
    values[0] = const_cast<std::byte*>(step.parameter_bytes().data());
    values[1] = const_cast<int64_t*>(&step.first_group);
    const bool in_ring = step.module.file == "ring_tiles";
    launch_kernel(lane, functions_[index],
                  {.groups = step.groups,
                   .threads = in_ring ? RING_THREADS : resources_.limits().group_size,
                   .shared_bytes = in_ring ? RING_BYTES : 0,
                   .overlaps = step.overlaps},
                  values.data());
  }
}

void LoadedPlan::raise_fault(isobit_binding workspace) const {
  plan_.raise_fault({.workspace = workspace},
                    std::bind_front(&Context::read, &resources_.context()));
}

void Kernel::launch(const isobit_arguments& arguments) const {
  const Context::Use use(resources_.context());
  if (const plugin::Queue* queue = plugin::queue_of(arguments)) {
    return enqueue(Stream::of(*queue).lane(), arguments);
  }
  resources_.context().run([&](const Lane& lane) { enqueue(lane, arguments); });
  read_record(arguments.workspace);
}

std::unique_ptr<Kernel> load_plan(Resources& resources, gpu::Plan plan) {
  return std::make_unique<ExactKernel>(resources, std::move(plan));
}

std::unique_ptr<Kernel> prepare_exact(Resources& resources, const plugin::Problem& problem,
                                      int64_t chunk, const isobit_binding* constants) {
  gpu::Limits limits = resources.limits();
  // Asking for cuBLAS starts it, so a first plan tells whether it is needed.
  limits.vendor_product = true;
  gpu::Plan plan = gpu::make_plan(problem, limits, ISOBIT_EXACT, chunk, constants);
  const auto needs_cublas = [](const gpu::Step& step) {
    return is_product(step) && !is_hoppers_product(step);
  };
  if (std::ranges::any_of(plan.steps, needs_cublas) && resources.cublas() == nullptr) {
    plan = gpu::make_plan(problem, resources.limits(), ISOBIT_EXACT, chunk, constants);
  }
  return std::make_unique<ExactKernel>(resources, std::move(plan), constants);
}

}  // namespace isobit::cuda
