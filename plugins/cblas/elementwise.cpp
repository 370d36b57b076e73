// add and mul, by saxpy and stbmv. Each element is rounded once, so no cut changes a bit.
#include <array>

#include "plugins/cblas/kernels.hpp"

namespace isobit::cblas {
namespace {

constexpr int64_t staged_elements = 4096;

struct Scratch {
  std::array<float, staged_elements> a;
  std::array<float, staged_elements> b;
};

class ElementwiseKernel final : public plugin::Kernel {
 public:
  ElementwiseKernel(Library& library, const Context& context, plugin::Elementwise problem)
      : library_(library), context_(context), problem_(std::move(problem)) {}

  void launch(const isobit_arguments& arguments) const override {
    const FloatTensor a(context_.kernels, problem_.dtype, address_of(arguments.inputs[0]));
    const FloatTensor b(context_.kernels, problem_.dtype, address_of(arguments.inputs[1]));
    const FloatTensor output(context_.kernels, problem_.dtype, address_of(arguments.outputs[0]));
    const auto combine = problem_.map == plugin::Map::add ? &Library::add : &Library::multiply;
    const auto task = [&](int64_t index, std::byte* memory) {
      Scratch& scratch = *array_at<Scratch>(memory, 0);
      const auto [first, count] = piece_of(problem_.count, staged_elements, index);
      const float* left = a.read(problem_.inputs[0], first, count, scratch.a.data());
      b.read_into(problem_.inputs[1], first, count, scratch.b.data());
      (library_.*combine)(count, left, scratch.b.data());
      output.write(problem_.output, first, count, scratch.b.data());
    };
    library_.parallel_for(context_, divide_up(problem_.count, staged_elements), sizeof(Scratch),
                          task);
  }

 private:
  Library& library_;
  Context context_;
  plugin::Elementwise problem_;
};

}  // namespace

KernelPointer prepare(Library& library, const Context& context,
                      const plugin::Elementwise& problem) {
  if (problem.dtype == ISOBIT_BF16) {
    throw Error(ISOBIT_UNSUPPORTED,
                "bf16 add and mul must not go through f32, and a BLAS has no other way");
  }
  return std::make_unique<ElementwiseKernel>(library, context, problem);
}

}  // namespace isobit::cblas
