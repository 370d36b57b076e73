// add and mul, by saxpy and stbmv. Each element is rounded once, so no cut changes a bit.
#include <array>

#include "plugins/cblas/kernels.hpp"

namespace isobit::cblas {
namespace {

constexpr int64_t staged_elements = 4096;

struct StagedElements {
  std::array<float, staged_elements> a;
  std::array<float, staged_elements> b;
};

class ElementwiseKernel final : public plugin::Kernel {
 public:
  ElementwiseKernel(Library& library, const Context& context, plugin::Pass pass)
      : library_(library), context_(context), pass_(std::move(pass)) {}

  void launch(const isobit_arguments& arguments) const override {
    const FloatTensor a(context_.kernels, pass_.output.dtype, address_of(arguments.inputs[0]));
    const FloatTensor b(context_.kernels, pass_.output.dtype, address_of(arguments.inputs[1]));
    const FloatTensor output(context_.kernels, pass_.output.dtype,
                             address_of(arguments.outputs[0]));
    const auto combine = pass_.map == MAP_ADD ? &Library::add : &Library::multiply;
    const auto task = [&](int64_t index, std::byte* memory) {
      StagedElements& scratch = *array_at<StagedElements>(memory, 0);
      const auto [first, count] = piece_of(pass_.count, staged_elements, index);
      const float* left = a.read(pass_.inputs[0].walk, first, count, scratch.a.data());
      b.read_into(pass_.inputs[1].walk, first, count, scratch.b.data());
      (library_.*combine)(count, left, scratch.b.data());
      output.write(pass_.output.walk, first, count, scratch.b.data());
    };
    library_.parallel_for(context_, divide_up(pass_.count, staged_elements), sizeof(StagedElements),
                          task);
  }

 private:
  Library& library_;
  Context context_;
  plugin::Pass pass_;
};

}  // namespace

KernelPointer prepare(Library& library, const Context& context,
                      const plugin::Elementwise& problem) {
  const plugin::Pass& pass = problem.passes.front();
  const Dtype dtype = pass.output.dtype;
  if ((pass.map != MAP_ADD && pass.map != MAP_MUL) || dtype < ISOBIT_F32 || dtype > ISOBIT_BF16) {
    throw Error(ISOBIT_UNSUPPORTED,
                "of the elementwise ops, a BLAS has only add and mul, in f32 and f16");
  }
  if (dtype == ISOBIT_BF16) {
    throw Error(ISOBIT_UNSUPPORTED,
                "bf16 add and mul must not go through f32, and a BLAS has no other way");
  }
  return std::make_unique<ElementwiseKernel>(library, context, pass);
}

}  // namespace isobit::cblas
