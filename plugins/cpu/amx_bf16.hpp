// A tile of a fast bf16 product on AMX.
//
// AMX flushes subnormal inputs and sums, which the published bound does not allow. A bf16 value
// from 2^-56 is a multiple of 2^-63, so among those every partial sum is zero or normal. A tile
// with a smaller value is refused.
#pragma once

#include "plugins/cpu/amx.hpp"
#include "plugins/cpu/product_plan.hpp"

namespace isobit::cpu {

class Bf16Tiles {
 public:
  // Empty where the tiles are too small to repay their padding.
  static std::optional<Bf16Tiles> make(const Kernels& kernels, const plugin::Product& problem,
                                       Tiling tiling) {
    if (problem.dtype != ISOBIT_BF16 ||
        std::min({tiling.rows, problem.columns, problem.terms}) < 16)
      return std::nullopt;
    const WordProduct size{round_up(tiling.rows, 32), round_up(tiling.columns, residue_group),
                           even_side(problem.terms, most_terms, group_terms) / 2};
    std::unique_ptr<AmxProduct> amx = AmxProduct::make(ISOBIT_BF16, size);
    if (!amx) return std::nullopt;
    return Bf16Tiles(kernels, problem.terms, size, std::move(amx));
  }

  [[nodiscard]] int64_t scratch_bytes() const { return static_cast<int64_t>(scratch_.bytes()); }

  // Returns whether it has set the sums.
  bool multiply(const ProductOperands& operands, const Tile& tile, float* sums, int64_t sums_stride,
                std::byte* memory) const {
    constexpr uint32_t least_safe = ((127 - 56) << 23) - 1;
    const MapKernel add = kernels_.elementwise->select(MAP_ADD, ISOBIT_F32, ISOBIT_F32);
    auto* const a = array_at<uint32_t>(memory, a_);
    auto* const b = array_at<uint32_t>(memory, b_);
    auto* const staging = array_at<float>(memory, staging_);
    for (int64_t chunk = 0; chunk * 2 * size_.words < terms_; ++chunk) {
      const Range terms = piece_of(terms_, 2 * size_.words, chunk);
      if (pack_rows(operands, tile.rows, terms, a, staging) < least_safe ||
          pack_columns(operands, terms, tile.columns, b, staging) < least_safe ||
          !amx_->run(a, b, memory + sums_, memory + own_scratch_)) {
        return false;
      }
      for (int64_t row = 0; row < tile.rows.count; ++row) {
        const std::byte* const more = memory + sums_ + row * size_.columns * sizeof(float);
        auto* const total = reinterpret_cast<std::byte*>(sums + row * sums_stride);
        if (chunk == 0) {
          std::memcpy(total, more, tile.columns.count * sizeof(float));
        } else {
          add(total, more, total, tile.columns.count, false);
        }
      }
    }
    return true;
  }

 private:
  static constexpr int64_t most_terms = 512;
  static constexpr int64_t group_terms = 2 * group_words;

  Bf16Tiles(const Kernels& kernels, int64_t terms, WordProduct size,
            std::unique_ptr<AmxProduct> amx)
      : kernels_(kernels),
        terms_(terms),
        size_(size),
        amx_(std::move(amx)),
        a_(scratch_.add<uint32_t>(size.rows * size.words)),
        b_(scratch_.add<uint32_t>(size.words * size.columns)),
        sums_(scratch_.add<float>(size.rows * size.columns)),
        staging_(scratch_.add<float>(group_terms * std::max(most_terms, size.columns))),
        own_scratch_(scratch_.add<std::byte>(amx_->scratch_bytes())) {}

  // Pads a block with zeros. bf16 is never read in place, so it lies in `staging`.
  static void pad(const Block& block, int64_t rows, int64_t width, float* staging) {
    for (int64_t row = rows - 1; row >= 0 && (block.columns < width || row >= block.rows); --row) {
      const int64_t count = row < block.rows ? block.columns : 0;
      std::memmove(staging + row * width, staging + row * block.columns, count * sizeof(float));
      std::fill_n(staging + row * width + count, width - count, 0.0F);
    }
  }

  // Word j of a group of terms holds j and j + 16. These two return the least of join_halves.
  uint32_t pack_rows(const ProductOperands& operands, Range rows, Range terms, uint32_t* words,
                     float* staging) const {
    uint32_t least = ~0U;
    for (int64_t band = 0; band * group_words < rows.count; ++band) {
      const auto [first, count] = piece_of(rows.count, group_words, band);
      pad(operands.read_a({rows.first + first, count}, terms, staging), count, 2 * size_.words,
          staging);
      least = std::min(least,
                       kernels_.residues->join_halves(
                           {staging, group_terms, count * size_.words / group_words, group_words},
                           group_words, words + first * size_.words));
    }
    return least;
  }

  uint32_t pack_columns(const ProductOperands& operands, Range terms, Range columns,
                        uint32_t* words, float* staging) const {
    uint32_t least = ~0U;
    for (int64_t first = 0; first < 2 * size_.words; first += group_terms) {
      const int64_t count = std::min(group_terms, terms.count - first);
      pad(count > 0 ? operands.read_b({terms.first + first, count}, columns, staging) : Block{},
          group_terms, size_.columns, staging);
      for (int64_t column = 0; column < size_.columns; column += residue_group) {
        least = std::min(least, kernels_.residues->join_halves(
                                    {staging + column, size_.columns, group_words, residue_group},
                                    group_words * size_.columns,
                                    words + column * size_.words + first / 2 * residue_group));
      }
    }
    return least;
  }

  Kernels kernels_;
  int64_t terms_;
  WordProduct size_;
  std::unique_ptr<AmxProduct> amx_;
  plugin::Arena scratch_;
  int64_t a_;
  int64_t b_;
  int64_t sums_;
  int64_t staging_;
  int64_t own_scratch_;
};

}  // namespace isobit::cpu
