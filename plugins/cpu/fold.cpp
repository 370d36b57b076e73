// The reductions and products of plugins/common/fold.h. A task takes a tile of the outputs and a
// segment of their terms. The vector lanes run along the terms, or across the tile's columns.
#include "plugins/common/fold.h"

#include <cstring>

#include "plugins/cpu/fold_operands.hpp"
#include "plugins/cpu/product.hpp"
#include "plugins/cpu/product_operands.hpp"

namespace isobit::cpu {
namespace {

constexpr int64_t most_rows = 8;
constexpr int64_t most_columns = 256;
// Bounds the workspace, whatever the chunk.
constexpr int64_t most_partials = int64_t{1} << 18;

struct Scratch {
  alignas(64) std::array<std::array<uint64_t, 3 * most_columns>, most_rows> tallies;
  WordStaging a;
  WordStaging b;

  Tallies row(int64_t index) { return {tallies[index].data(), most_columns}; }
  void clear(const Tile& tile) {
    std::fill_n(tallies.begin(), tile.rows.count, std::array<uint64_t, 3 * most_columns>{});
  }
};

bool runs_across(const plugin::Product& product) {
  if (product.window) return true;
  if (product.columns < 8) return false;
  return product.terms < 64 ||
         (product.b.columns.sizes[0] >= 8 &&
          std::abs(product.b.columns.strides[0]) < std::abs(product.b.rows.strides[0]));
}

// One matrix of each of the batch's operands.
struct Matrix {
  const std::byte* a;
  const std::byte* b;
  const std::byte* bias;
  std::byte* output;
};

class FoldKernel final : public plugin::Kernel {
 public:
  FoldKernel(const Context& context, const plugin::Fold& problem)
      : context_(context),
        problem_(problem),
        rule_(static_cast<FoldRule>(problem.folding.rule)),
        reader_(context.kernels, problem),
        across_(runs_across(product())) {
    const int64_t terms = std::max<int64_t>(product().terms, 1);
    const int64_t outputs = product().batches * product().rows * product().columns;
    const int64_t elements =
        context.task_elements(std::min(outputs, (int64_t{1} << 60) / terms) * terms);
    tiling_ = {std::min(product().rows, most_rows),
               std::clamp<int64_t>(across_ ? elements : elements / terms, 1,
                                   std::min(product().columns, most_columns))};
    const int64_t wanted =
        std::clamp<int64_t>(divide_up(terms * tile_size(), elements), 1,
                            divide_up(most_partials, tiling_.count(product()) * tile_size()));
    segment_terms_ = round_up(divide_up(terms, wanted), 32);
    segments_ = divide_up(terms, segment_terms_);
  }

  [[nodiscard]] uint64_t workspace_bytes() const override {
    return segments_ == 1 ? 0 : tiling_.count(product()) * segments_ * tile_size() * sizeof(Tally);
  }

  void launch(const isobit_arguments& arguments) const override {
    auto* const partials = array_at<Tally>(address_of(arguments.workspace), 0);
    const auto for_each_tile = [&](int64_t segments, auto work) {
      context_.parallel_for(tiling_.count(product()) * segments, sizeof(Scratch),
                            [&](int64_t task, std::byte* memory) {
                              Scratch& scratch = *array_at<Scratch>(memory, 0);
                              const Tile tile = tiling_.tile(product(), task / segments);
                              scratch.clear(tile);
                              work(task, matrix_of(arguments, tile.batch), tile, scratch);
                            });
    };
    for_each_tile(
        segments_, [&](int64_t task, const Matrix& matrix, const Tile& tile, Scratch& scratch) {
          tally(matrix, tile, piece_of(product().terms, segment_terms_, task % segments_), scratch);
          if (segments_ == 1) return finish(matrix, tile, scratch);
          for_each_output(tile, [&](int64_t row, int64_t column) {
            partials[task * tile_size() + row * tiling_.columns + column] =
                scratch.row(row).get(column);
          });
        });
    if (segments_ == 1) return;
    for_each_tile(1, [&](int64_t task, const Matrix& matrix, const Tile& tile, Scratch& scratch) {
      for (int64_t segment = task * segments_; segment < (task + 1) * segments_; ++segment) {
        for_each_output(tile, [&](int64_t row, int64_t column) {
          merge(scratch.row(row), column,
                partials[segment * tile_size() + row * tiling_.columns + column]);
        });
      }
      finish(matrix, tile, scratch);
    });
  }

 private:
  [[nodiscard]] const plugin::Product& product() const { return problem_.product; }
  [[nodiscard]] bool multiplies() const { return problem_.folding.multiplies != 0; }
  [[nodiscard]] bool has_bias() const { return product().bias_dtype != ISOBIT_NO_DTYPE; }
  [[nodiscard]] int64_t tile_size() const { return tiling_.rows * tiling_.columns; }

  template <class Visit>
  static void for_each_output(const Tile& tile, Visit visit) {
    for (int64_t row = 0; row < tile.rows.count; ++row) {
      for (int64_t column = 0; column < tile.columns.count; ++column) visit(row, column);
    }
  }

  void merge(Tallies tallies, int64_t at, Tally more) const {
    tallies.set(at, merge_tallies(rule_, tallies.get(at), more));
  }

  [[nodiscard]] Matrix matrix_of(const isobit_arguments& arguments, int64_t batch) const {
    const auto start = [&](isobit_binding binding, const Matrices& matrices, Dtype dtype) {
      return address_of(binding) + walk_offset(&matrices.batch, batch) * real_bytes(dtype);
    };
    return {start(arguments.inputs[product().a_input()], product().a, product().dtype),
            start(arguments.inputs[problem_.b_input()], product().b, product().dtype),
            has_bias() ? start(arguments.inputs[plugin::Product::bias_input], product().bias,
                               product().bias_dtype)
                       : nullptr,
            start(arguments.outputs[0], product().output, product().out_dtype)};
  }

  const uint64_t* factors(const Matrix& matrix, int64_t row, Range terms, Scratch& scratch) const {
    return multiplies() ? reader_.row(matrix.a, row, terms, scratch.a) : nullptr;
  }

  void tally(const Matrix& matrix, const Tile& tile, Range all, Scratch& scratch) const {
    const FoldKernels& kernels = *context_.kernels.fold;
    const int64_t band = WordStaging::capacity / (across_ ? tile.columns.count : 1);
    // A reduction finishes each column before the next, to read memory in order.
    const int64_t columns = across_ ? 1 : tile.columns.count;
    for (int64_t column = 0; column < columns; ++column) {
      for (int64_t done = 0; done < all.count; done += band) {
        const Range terms{all.first + done, std::min(band, all.count - done)};
        const WordBlock b =
            across_
                ? reader_.block(matrix.b, terms, tile.columns, scratch.b)
                : WordBlock{reader_.column(matrix.b, tile.columns.first + column, terms, scratch.b),
                            1, terms.count, 1};
        for (int64_t row = 0; row < tile.rows.count; ++row) {
          const FoldTerms given{rule_, reader_.word_dtype(), b,
                                factors(matrix, tile.rows.first + row, terms, scratch),
                                terms.first};
          if (across_) {
            kernels.across(given, scratch.row(row));
          } else {
            merge(scratch.row(row), column, kernels.along(given));
          }
        }
      }
    }
  }

  void finish(const Matrix& matrix, const Tile& tile, Scratch& scratch) const {
    const int out_bytes = real_bytes(product().out_dtype);
    for (int64_t at = 0; at < tile.rows.count; ++at) {
      const int64_t row = tile.rows.first + at;
      auto* const outputs = reinterpret_cast<uint8_t*>(scratch.tallies[at].data());
      for (int64_t index = 0; index < tile.columns.count; ++index) {
        const int64_t column = tile.columns.first + index;
        Tally tally = scratch.row(at).get(index);
        const uint64_t bias = has_bias() ? bias_word(matrix, row, column) : 0;
        if (has_bias())
          tally = add_term(rule_, word_dtype_of(product().bias_dtype), tally, bias, 0);
        uint64_t bits = 0;
        if (!decide_tally(&problem_.folding, tally, &bits))
          bits = redo(matrix, row, column, bias, scratch);
        // Over tallies that have been read.
        std::memcpy(outputs + index * out_bytes, &bits, sizeof bits);
      }
      scatter(product().output.columns,
              matrix.output + walk_offset(&product().output.rows, row) * out_bytes, out_bytes,
              tile.columns.first, tile.columns.count, reinterpret_cast<std::byte*>(outputs));
    }
  }

  [[nodiscard]] uint64_t bias_word(const Matrix& matrix, int64_t row, int64_t column) const {
    const Matrices& bias = product().bias;
    return word_of(product().bias_dtype,
                   load_element(real_bytes(product().bias_dtype),
                                reinterpret_cast<const uint8_t*>(matrix.bias),
                                walk_offset(&bias.rows, row) + walk_offset(&bias.columns, column)));
  }

  uint64_t redo(const Matrix& matrix, int64_t row, int64_t column, uint64_t bias,
                Scratch& scratch) const {
    isobit_full_sum sum;
    isobit_full_clear(&sum);
    isobit_full_add(&sum, bias);
    for (int64_t piece = 0; piece * WordStaging::capacity < product().terms; ++piece) {
      const Range terms = piece_of(product().terms, WordStaging::capacity, piece);
      const uint64_t* a = factors(matrix, row, terms, scratch);
      const uint64_t* b = reader_.column(matrix.b, column, terms, scratch.b);
      for (int64_t at = 0; at < terms.count; ++at) {
        if (a != nullptr) {
          isobit_full_add_product(&sum, a[at], b[at]);
        } else {
          add_exactly(&sum, reader_.word_dtype(), b[at]);
        }
      }
    }
    return round_full_sum(&problem_.folding, &sum);
  }

  Context context_;
  plugin::Fold problem_;
  FoldRule rule_;
  FoldReader reader_;
  bool across_;
  Tiling tiling_{};
  int64_t segment_terms_ = 0;
  int64_t segments_ = 0;
};

}  // namespace

KernelPointer prepare_exact(const Context& context, const plugin::Fold& problem) {
  const Folding& folding = problem.folding;
  if (folding.multiplies != 0 && folding.dtype == ISOBIT_F64 && folding.out_dtype == ISOBIT_F64) {
    if (KernelPointer kernel = prepare_double_product(context, problem.product)) return kernel;
  }
  return std::make_unique<FoldKernel>(context, problem);
}

}  // namespace isobit::cpu
