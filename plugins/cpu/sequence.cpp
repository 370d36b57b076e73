// An op that is made of others.
#include "plugins/cpu/context.hpp"

namespace isobit::cpu {
namespace {

class SequenceKernel final : public plugin::Kernel {
 public:
  SequenceKernel(const Context& context, const plugin::Sequence& problem)
      : scratch_bytes_(problem.scratch_bytes), workspace_bytes_(scratch_bytes_) {
    for (const plugin::Stage& stage : problem.stages) {
      KernelPointer kernel = prepare_exact(context, stage.problem);
      workspace_bytes_ = std::max(workspace_bytes_, scratch_bytes_ + kernel->workspace_bytes());
      stages_.push_back({std::move(kernel), stage.inputs, stage.output});
    }
  }

  [[nodiscard]] uint64_t workspace_bytes() const override { return workspace_bytes_; }

  void launch(const isobit_arguments& arguments) const override {
    for (const Stage& stage : stages_) {
      std::array<isobit_binding, 3> inputs{};
      std::ranges::transform(stage.inputs, inputs.begin(),
                             [&](plugin::Slot slot) { return slot.bind(arguments); });
      const isobit_binding output = stage.output.bind(arguments);
      isobit_arguments own = arguments;
      own.inputs = inputs.data();
      own.outputs = &output;
      own.workspace.offset += scratch_bytes_;
      stage.kernel->launch(own);
    }
  }

 private:
  struct Stage {
    KernelPointer kernel;
    std::vector<plugin::Slot> inputs;
    plugin::Slot output;
  };

  uint64_t scratch_bytes_;
  uint64_t workspace_bytes_;
  std::vector<Stage> stages_;
};

}  // namespace

KernelPointer prepare_exact(const Context& context, const plugin::Sequence& problem) {
  // A longer row would not stay in the cache, and is better shared among the threads.
  constexpr int64_t longest_row = int64_t{1} << 17;
  if (problem.rows && problem.rows->length <= longest_row)
    return prepare_rows(context, *problem.rows);
  return std::make_unique<SequenceKernel>(context, problem);
}

KernelPointer prepare_exact(const Context& context, const plugin::Problem& problem) {
  return std::visit([&](const auto& kind) { return prepare_exact(context, kind); }, problem);
}

}  // namespace isobit::cpu
