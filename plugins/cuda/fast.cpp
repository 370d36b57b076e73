// Fast matmul and conv2d. The library writes to the output if that is all there is to do, and
// otherwise leaves sums in f32 for a kernel that adds the bias, applies relu and rounds once.
#include "plugins/cuda/kernels.hpp"

namespace isobit::cuda {
namespace {

using plugin::Product;

bool needs_finish(const Product& problem) {
  return problem.relu || problem.bias_dtype != ISOBIT_NO_DTYPE ||
         (problem.out_dtype != problem.dtype && problem.out_dtype != ISOBIT_F32);
}

gpu::Plan finish_plan(const Resources& resources, const Product& problem, bool needed) {
  return needed ? gpu::plan_fast_finish(problem, resources.limits()) : gpu::Plan();
}

std::optional<Gemm::Operand> gemm_operand(const Matrices& matrices) {
  const std::optional<plugin::BlasLayout> layout = plugin::blas_layout(matrices);
  if (!layout || matrices.batch.rank != 1 || matrices.batch.strides[0] < 0) return std::nullopt;
  return Gemm::Operand{*layout, matrices.batch.strides[0]};
}

class FastMatmul final : public Kernel {
 public:
  FastMatmul(Resources& resources, const Gemm& gemm, gpu::Plan finish)
      : Kernel(resources), gemm_(gemm), finish_(resources, std::move(finish)) {}

  [[nodiscard]] uint64_t workspace_bytes() const override { return finish_.workspace_bytes(); }

  void enqueue(const Lane& lane, const isobit_arguments& arguments) const override {
    resources().cublas()->enqueue(
        lane, gemm_, pointer_of(arguments.inputs[0]), pointer_of(arguments.inputs[1]),
        pointer_of(workspace_bytes() > 0 ? arguments.workspace : arguments.outputs[0]));
    finish_.enqueue(lane, arguments);
  }

 private:
  Gemm gemm_;
  LoadedPlan finish_;
};

std::unique_ptr<Kernel> prepare_matmul(Resources& resources, const Product& problem) {
  const std::optional<Gemm::Operand> a = gemm_operand(problem.a);
  const std::optional<Gemm::Operand> b = gemm_operand(problem.b);
  if (!a || !b || resources.cublas() == nullptr) return nullptr;
  Gemm gemm{problem.dtype,
            ISOBIT_F32,
            problem.batches,
            problem.rows,
            problem.columns,
            problem.terms,
            *a,
            *b,
            {{false, problem.columns}, problem.rows * problem.columns}};
  const std::optional<Gemm::Operand> output = gemm_operand(problem.output);
  const bool direct = output && !output->layout.transposed && !needs_finish(problem);
  if (direct) {
    gemm.out_dtype = problem.out_dtype;
    gemm.output = *output;
  }
  return std::make_unique<FastMatmul>(resources, gemm, finish_plan(resources, problem, !direct));
}

class FastConvolution final : public Kernel {
 public:
  FastConvolution(Resources& resources, const plugin::Request& request, const Product& problem,
                  bool direct)
      : Kernel(resources),
        convolution_(*resources.cudnn(), request, direct ? problem.out_dtype : ISOBIT_F32,
                     static_cast<uint64_t>(resources.limits().workspace_bytes)),
        finish_(resources, finish_plan(resources, problem, !direct)),
        unaligned_(prepare_exact(resources, problem, 0)) {}

  [[nodiscard]] uint64_t workspace_bytes() const override {
    return std::max(finish_.workspace_bytes() + convolution_.workspace_bytes(),
                    unaligned_->workspace_bytes());
  }

  void enqueue(const Lane& lane, const isobit_arguments& arguments) const override {
    const isobit_binding sums =
        finish_.workspace_bytes() > 0 ? arguments.workspace : arguments.outputs[0];
    if ((arguments.inputs[0].offset | arguments.inputs[1].offset | sums.offset) %
            Convolution::alignment !=
        0) {
      return unaligned_->enqueue(lane, arguments);
    }
    convolution_.enqueue(lane.stream, pointer_of(arguments.inputs[0]),
                         pointer_of(arguments.inputs[1]), pointer_of(sums),
                         pointer_of(arguments.workspace) + finish_.workspace_bytes());
    finish_.enqueue(lane, arguments);
  }

 private:
  Convolution convolution_;
  LoadedPlan finish_;
  std::unique_ptr<Kernel> unaligned_;
};

std::unique_ptr<Kernel> prepare_conv2d(Resources& resources, const plugin::Request& request,
                                       const Product& problem) {
  const bool contiguous = is_contiguous(request.inputs()[0]) && is_contiguous(request.inputs()[1]);
  if (!contiguous || element_count(request.inputs()[0]) == 0 || resources.cudnn() == nullptr)
    return nullptr;
  try {
    const bool direct = is_contiguous(request.output()) && !needs_finish(problem);
    return std::make_unique<FastConvolution>(resources, request, problem, direct);
  } catch (const Error& error) {
    if (error.status() != ISOBIT_UNSUPPORTED) throw;
    resources.log(ISOBIT_LOG_INFO, error.what());
    return nullptr;
  }
}

}  // namespace

std::unique_ptr<Kernel> prepare_fast(Resources& resources, const plugin::Request& request,
                                     const Product& problem) {
  if (problem.terms == 0) return nullptr;
  return problem.window ? prepare_conv2d(resources, request, problem)
                        : prepare_matmul(resources, problem);
}

}  // namespace isobit::cuda
