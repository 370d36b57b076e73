// matmul and conv2d, by sgemm. A convolution's patches are gathered a block at a time.
#include <array>

#include "plugins/cblas/kernels.hpp"
#include "plugins/cpu/product_operands.hpp"

namespace isobit::cblas {
namespace {

constexpr cpu::Tiling tiling{384, 384};
constexpr int64_t tile_terms = 256;

struct ProductScratch {
  std::array<float, tiling.rows * tile_terms> a;
  std::array<float, tile_terms * tiling.columns> b;
  std::array<float, tiling.rows * tiling.columns> sums;
};

class ProductKernel final : public plugin::Kernel {
 public:
  ProductKernel(Library& library, const Context& context, const plugin::Product& problem)
      : library_(library), context_(context), problem_(problem) {}

  void launch(const isobit_arguments& arguments) const override {
    library_.parallel_for(context_, tiling.count(problem_), sizeof(ProductScratch),
                          [&](int64_t task, std::byte* scratch) {
                            compute(arguments, tiling.tile(problem_, task),
                                    *array_at<ProductScratch>(scratch, 0));
                          });
  }

 private:
  void compute(const isobit_arguments& arguments, const cpu::Tile& tile,
               ProductScratch& scratch) const {
    const cpu::ProductOperands operands(context_.kernels, problem_, arguments, tile.batch);
    const auto sums_of = [&](int64_t row) { return &scratch.sums[row * tile.columns.count]; };
    for (int64_t row = 0; row < tile.rows.count; ++row) {
      if (operands.has_bias()) {
        std::copy_n(operands.read_bias(tile.rows.first + row, tile.columns, scratch.b.data()),
                    tile.columns.count, sums_of(row));
      } else {
        std::fill_n(sums_of(row), tile.columns.count, 0.0F);
      }
    }
    float* const a = scratch.a.data();
    float* const b = scratch.b.data();
    for (int64_t block = 0; block * tile_terms < problem_.terms; ++block) {
      const Range terms = piece_of(problem_.terms, tile_terms, block);
      library_.add_product(tile.rows.count, tile.columns.count, terms.count,
                           staged(operands.read_a(tile.rows, terms, a), a),
                           staged(operands.read_b(terms, tile.columns, b), b), sums_of(0));
    }
    for (int64_t row = 0; row < tile.rows.count; ++row) {
      operands.write(tile.rows.first + row, tile.columns, sums_of(row));
    }
  }

  Library& library_;
  Context context_;
  plugin::Product problem_;
};

}  // namespace

KernelPointer prepare(Library& library, const Context& context, const plugin::Product& problem) {
  return std::make_unique<ProductKernel>(library, context, problem);
}

}  // namespace isobit::cblas
