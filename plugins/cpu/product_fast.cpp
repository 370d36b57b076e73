// Fast matmul and conv2d: oneDNN's SGEMM or AMX, on one thread for each tile of the output.
//
// oneDNN's own threads would change the bits, and hang in a forked child. The tiles here depend on
// the shape and the machine alone, so neither the thread count nor the chunk can.
#include <oneapi/dnnl/dnnl.h>
#include <unistd.h>

#include <atomic>
#include <numeric>

#include "plugins/cpu/amx_bf16.hpp"
#include "plugins/cpu/product.hpp"

namespace isobit::cpu {
namespace {

constexpr int64_t staged_terms = 512;

struct BlasMatrix {
  const float* data;
  plugin::BlasLayout layout;
};

// The squarest tiles that cut a matrix into `count`.
Tiling cut(const plugin::Product& problem, int64_t count) {
  Tiling best{problem.rows, problem.columns};
  for (int64_t down = 1; down <= count; ++down) {
    if (count % down != 0) continue;
    const Tiling tiling{divide_up(problem.rows, down),
                        round_up(divide_up(problem.columns, count / down), widest_vector)};
    if (tiling.rows + tiling.columns < best.rows + best.columns) best = tiling;
  }
  return best;
}

// oneDNN packs its operands anew for each tile, so these are as few as keep the machine's cores
// busy. That count is the hardware's, whatever share of it the process may use.
Tiling choose_tiling(const plugin::Product& problem, int64_t longest_side) {
  static const int64_t cores = std::max<int64_t>(sysconf(_SC_NPROCESSORS_CONF), 4);
  constexpr int64_t least_outputs = 128 * 128;
  const int64_t count = problem.batches >= 4 * cores ? 1 : cores / std::gcd(cores, problem.batches);
  const Tiling tiling =
      cut(problem, std::min(count, divide_up(problem.rows * problem.columns, least_outputs)));
  const auto shortened = [&](int64_t side) {
    return divide_up(side, divide_up(side, longest_side));
  };
  return {shortened(tiling.rows), shortened(tiling.columns)};
}

// oneDNN does not pack a small tile's operands. If one term's values then lie a multiple of 2 KiB
// from the next one's, they share a few sets of the cache, which halves the speed. Returns a better
// stride to copy them to, or 0. `width` is the tile's side along the operand, and `reuse` its
// other.
int64_t spaced_stride(int64_t term_stride, int64_t width, int64_t reuse) {
  const bool is_small = width <= 1024 && width * reuse <= 264 * (width + reuse);
  return is_small && reuse >= 64 && term_stride % 512 == 0 ? round_up(width, 32) + 16 : 0;
}

class FastProductKernel final : public plugin::Kernel {
 public:
  FastProductKernel(const Context& context, const plugin::Product& problem, bool has_amx)
      : context_(context), problem_(problem) {
    if (problem.dtype == ISOBIT_F32) {
      a_layout_ = plugin::blas_layout(problem.a);
      if (!problem.window) b_layout_ = plugin::blas_layout(problem.b);
    }
    if (problem.out_dtype == ISOBIT_F32) output_layout_ = plugin::blas_layout(problem.output);
    if (output_layout_ && output_layout_->transposed) output_layout_.reset();
    const bool in_place = a_layout_ && b_layout_ && output_layout_;
    tiling_ = choose_tiling(problem, in_place ? 4096 : 512);
    if (a_layout_ && a_layout_->transposed)
      a_spacing_ = spaced_stride(a_layout_->leading, tiling_.rows, tiling_.columns);
    if (b_layout_ && !b_layout_->transposed)
      b_spacing_ = spaced_stride(b_layout_->leading, tiling_.columns, tiling_.rows);
    a_staging_ = scratch_.add<float>((a_layout_ ? a_spacing_ : tiling_.rows) * staged_terms);
    // It also takes a row of the bias.
    b_staging_ = scratch_.add<float>(
        std::max(tiling_.columns, (b_layout_ ? b_spacing_ : tiling_.columns) * staged_terms));
    sums_ = scratch_.add<float>(output_layout_ ? 0 : tiling_.rows * tiling_.columns);
    if (has_amx) amx_ = Bf16Tiles::make(context.kernels, problem, tiling_);
    if (amx_) amx_scratch_ = scratch_.add<std::byte>(amx_->scratch_bytes());
  }

  void launch(const isobit_arguments& arguments) const override {
    std::atomic<dnnl_status_t> failure = dnnl_success;
    context_.parallel_for(
        tiling_.count(problem_), scratch_.bytes(), [&](int64_t task, std::byte* scratch) {
          const dnnl_status_t status = compute(arguments, tiling_.tile(problem_, task), scratch);
          if (status != dnnl_success) failure = status;
        });
    if (failure != dnnl_success) {
      throw Error(failure == dnnl_out_of_memory ? ISOBIT_OUT_OF_MEMORY : ISOBIT_INTERNAL,
                  "oneDNN's SGEMM failed with status " + std::to_string(failure));
    }
  }

 private:
  static float* corner(const FloatTensor& tensor, const Matrices& matrices, Range rows,
                       Range columns) {
    return tensor.direct() + walk_offset(&matrices.rows, rows.first) +
           walk_offset(&matrices.columns, columns.first);
  }

  static BlasMatrix staged(const Block& block, float* staging) {
    // A block that was read in place may have rows that overlap or run backwards.
    for (int64_t row = 0; block.data != staging && row < block.rows; ++row) {
      std::copy_n(block.data + row * block.row_stride, block.columns,
                  staging + row * block.columns);
    }
    return {staging, {false, block.columns}};
  }

  static BlasMatrix spaced(BlasMatrix matrix, int64_t terms, int64_t width, int64_t stride,
                           float* staging) {
    if (stride == 0) return matrix;
    for (int64_t term = 0; term < terms; ++term)
      std::copy_n(matrix.data + term * matrix.layout.leading, width, staging + term * stride);
    return {staging, {matrix.layout.transposed, stride}};
  }

  dnnl_status_t compute(const isobit_arguments& arguments, const Tile& tile,
                        std::byte* scratch) const {
    const OneOpenMpThread one_thread;
    const ProductOperands operands(context_.kernels, problem_, arguments, tile.batch);
    auto* const a_staging = array_at<float>(scratch, a_staging_);
    auto* const b_staging = array_at<float>(scratch, b_staging_);
    float* const sums = output_layout_
                            ? corner(operands.output(), problem_.output, tile.rows, tile.columns)
                            : array_at<float>(scratch, sums_);
    const int64_t sums_stride = output_layout_ ? output_layout_->leading : tile.columns.count;

    const bool in_place = a_layout_ && b_layout_ && a_spacing_ == 0 && b_spacing_ == 0;
    const int64_t step = in_place ? problem_.terms : staged_terms;
    const bool is_done =
        amx_ && amx_->multiply(operands, tile, sums, sums_stride, scratch + amx_scratch_);
    for (int64_t block = 0; !is_done && block * step < problem_.terms; ++block) {
      const Range terms = piece_of(problem_.terms, step, block);
      const BlasMatrix a =
          a_layout_ ? spaced({corner(operands.a(), problem_.a, tile.rows, terms), *a_layout_},
                             terms.count, tile.rows.count, a_spacing_, a_staging)
                    : staged(operands.read_a(tile.rows, terms, a_staging), a_staging);
      const BlasMatrix b =
          b_layout_ ? spaced({corner(operands.b(), problem_.b, terms, tile.columns), *b_layout_},
                             terms.count, tile.columns.count, b_spacing_, b_staging)
                    : staged(operands.read_b(terms, tile.columns, b_staging), b_staging);
      const dnnl_status_t status =
          dnnl_sgemm(a.layout.transposed ? 'T' : 'N', b.layout.transposed ? 'T' : 'N',
                     tile.rows.count, tile.columns.count, terms.count, 1, a.data, a.layout.leading,
                     b.data, b.layout.leading, block == 0 ? 0 : 1, sums, sums_stride);
      if (status != dnnl_success) return status;
    }

    if (output_layout_ && !operands.has_bias() && !problem_.relu) return dnnl_success;
    const MapKernel add = context_.kernels.elementwise->select(MAP_ADD, ISOBIT_F32, ISOBIT_F32);
    for (int64_t row = 0; row < tile.rows.count; ++row) {
      float* const values = sums + row * sums_stride;
      if (operands.has_bias()) {
        const float* bias = operands.read_bias(tile.rows.first + row, tile.columns, b_staging);
        auto* const bytes = reinterpret_cast<std::byte*>(values);
        add(bytes, reinterpret_cast<const std::byte*>(bias), bytes, tile.columns.count, false);
      }
      operands.write(tile.rows.first + row, tile.columns, values);
    }
    return dnnl_success;
  }

  Context context_;
  plugin::Product problem_;
  Tiling tiling_{};
  // Each is set if oneDNN can take that operand where it lies.
  std::optional<plugin::BlasLayout> a_layout_;
  std::optional<plugin::BlasLayout> b_layout_;
  std::optional<plugin::BlasLayout> output_layout_;
  int64_t a_spacing_ = 0;  // From spaced_stride.
  int64_t b_spacing_ = 0;
  plugin::Arena scratch_;
  int64_t a_staging_ = 0;
  int64_t b_staging_ = 0;
  int64_t sums_ = 0;
  std::optional<Bf16Tiles> amx_;
  int64_t amx_scratch_ = 0;
};

}  // namespace

KernelPointer prepare_fast(const Context& context, const plugin::Product& problem, bool has_amx) {
  if (problem.terms == 0) return prepare_exact(context, problem);
  return std::make_unique<FastProductKernel>(context, problem, has_amx);
}

}  // namespace isobit::cpu
