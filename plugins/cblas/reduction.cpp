// sum and mean, by sgemv: each output's terms are a row, which meets a vector of ones.
#include <array>

#include "plugins/cblas/kernels.hpp"

namespace isobit::cblas {
namespace {

constexpr int64_t tile_outputs = 64;
constexpr int64_t block_terms = 1024;

struct SumScratch {
  std::array<float, tile_outputs * block_terms> terms;
  std::array<float, tile_outputs> sums;
};

class ReductionKernel final : public plugin::Kernel {
 public:
  ReductionKernel(Library& library, const Context& context, const plugin::Reduction& problem)
      : library_(library), context_(context), problem_(problem) {
    ones_.fill(1);
  }

  void launch(const isobit_arguments& arguments) const override {
    const FloatTensor x(context_.kernels, problem_.dtype, address_of(arguments.inputs[0]));
    const FloatTensor output(context_.kernels, problem_.out_dtype,
                             address_of(arguments.outputs[0]));
    library_.parallel_for(context_, divide_up(problem_.outputs, tile_outputs), sizeof(SumScratch),
                          [&](int64_t task, std::byte* scratch) {
                            compute(x, output, piece_of(problem_.outputs, tile_outputs, task),
                                    *array_at<SumScratch>(scratch, 0));
                          });
  }

 private:
  void compute(const FloatTensor& x, const FloatTensor& output, Range outputs,
               SumScratch& scratch) const {
    scratch.sums.fill(0);
    for (int64_t block = 0; block * block_terms < problem_.term_count; ++block) {
      const Range terms = piece_of(problem_.term_count, block_terms, block);
      const cpu::Block rows =
          x.read_block(problem_.starts, outputs, problem_.terms, terms, scratch.terms.data());
      library_.add_product(outputs.count, terms.count, staged(rows, scratch.terms.data()),
                           ones_.data(), scratch.sums.data());
    }
    for (float& sum : scratch.sums) sum /= static_cast<float>(problem_.divisor);
    output.write(problem_.output, outputs.first, outputs.count, scratch.sums.data());
  }

  alignas(64) std::array<float, block_terms> ones_{};
  Library& library_;
  Context context_;
  plugin::Reduction problem_;
};

}  // namespace

KernelPointer prepare(Library& library, const Context& context, const plugin::Reduction& problem) {
  return std::make_unique<ReductionKernel>(library, context, problem);
}

}  // namespace isobit::cblas
