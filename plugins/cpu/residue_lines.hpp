// An operand of a product by residues: its lines scaled, rounded and reduced, tile by tile.
#pragma once

#include <cmath>

#include "plugins/common/residues.h"
#include "plugins/cpu/product_operands.hpp"
#include "plugins/cpu/simd/residues.hpp"

namespace isobit::cpu {

// What both operands are reduced by. The terms are cut into chunks of one length, padded with
// zeros.
struct ResidueScheme {
  Moduli shared;
  ResidueModuli moduli;
  int64_t terms;
  int64_t chunks;
  int64_t chunk_terms;
};

// One tile's lines: their certificates, and then a block of words for each modulus and chunk.
class ResidueLines {
 public:
  using Staging = std::array<float, residue_group * residue_group>;

  static int64_t bytes_for(const ResidueScheme& scheme, int64_t lines) {
    return certificate_bytes(lines) + scheme.moduli.count * plane_words(scheme, lines) * 4;
  }

  ResidueLines(const ResidueScheme& scheme, int64_t lines, std::byte* memory)
      : scheme_(scheme), lines_(lines), memory_(memory) {}

  [[nodiscard]] Certificates certificates() const {
    auto* const all = array_at<double>(memory_, 0);
    return {all, all + lines_, all + 2 * lines_};
  }

  [[nodiscard]] std::span<uint32_t> block(int64_t modulus, int64_t chunk) const {
    const int64_t words = lines_ * scheme_.chunk_terms / 4;
    return {array_at<uint32_t>(memory_, certificate_bytes(lines_)) +
                modulus * plane_words(scheme_, lines_) + chunk * words,
            static_cast<size_t>(words)};
  }

  [[nodiscard]] bool is_finite(int64_t count) const {
    return std::ranges::count(std::span(certificates().units, count), 0.0) == 0;
  }

  // Makes row `row` of a the line `line`.
  void take_row(const ResidueKernels& kernels, const ProductOperands& operands, int64_t row,
                int64_t line, Staging& staging) const {
    const auto read = [&](Range terms) {
      return operands.read_a({row, 1}, terms, staging.data()).data;
    };
    double squares = 0;
    for (int64_t chunk = 0; chunk < scheme_.chunks; ++chunk)
      squares += kernels.sum_squares(read(terms_of(chunk)), terms_of(chunk).count);
    LaneRounding lanes;
    lanes.scales.fill(start_line(line, squares));
    for (int64_t chunk = 0; chunk < scheme_.chunks; ++chunk) {
      const Range terms = terms_of(chunk);
      const float* values = read(terms);
      if (terms.count < scheme_.chunk_terms) {
        if (values != staging.data()) std::copy_n(values, terms.count, staging.data());
        std::fill(staging.begin() + terms.count, staging.begin() + scheme_.chunk_terms, 0.0F);
        values = staging.data();
      }
      lanes.largest = lanes.dropped = {};
      kernels.reduce_row(scheme_.moduli, values, scheme_.chunk_terms, lanes,
                         planes(chunk, line, 0));
      for (int64_t lane = 0; lane < group_words; ++lane) add_lane(lanes, lane, line);
    }
  }

  // Makes at most a group of columns of b the lines from `line`, which starts a group.
  void take_columns(const ResidueKernels& kernels, const ProductOperands& operands, Range columns,
                    int64_t line, Staging& staging) const {
    const auto read = [&](int64_t first) {
      const int64_t count = std::min(residue_group, scheme_.terms - first);
      return count > 0 ? operands.read_b({first, count}, columns, staging.data()) : Block{};
    };
    std::array<double, residue_group> squares{};
    for (int64_t first = 0; first < scheme_.terms; first += residue_group)
      kernels.add_column_squares(read(first), squares.data());
    LaneRounding lanes;
    for (int64_t lane = 0; lane < residue_group; ++lane)
      lanes.scales[lane] = start_line(line + lane, squares[lane]);
    Staging edge;
    for (int64_t chunk = 0; chunk < scheme_.chunks; ++chunk) {
      lanes.largest = lanes.dropped = {};
      for (int64_t done = 0; done < scheme_.chunk_terms; done += residue_group) {
        kernels.reduce_columns(scheme_.moduli,
                               filled_up(read(chunk * scheme_.chunk_terms + done), edge), lanes,
                               planes(chunk, line, done * group_words));
      }
      for (int64_t lane = 0; lane < residue_group; ++lane) add_lane(lanes, lane, line + lane);
    }
  }

 private:
  static int64_t certificate_bytes(int64_t lines) { return 3 * lines * sizeof(double); }
  // A little over, so that the planes fall into different sets of the cache.
  static int64_t plane_words(const ResidueScheme& scheme, int64_t lines) {
    return scheme.chunks * lines * scheme.chunk_terms / 4 + 5 * group_words;
  }

  static Block filled_up(const Block& block, Staging& edge) {
    if (block.rows == residue_group && block.columns == residue_group) return block;
    edge.fill(0);
    for (int64_t row = 0; row < block.rows; ++row)
      std::copy_n(block.data + row * block.row_stride, block.columns, &edge[row * residue_group]);
    return {edge.data(), residue_group, residue_group, residue_group};
  }

  [[nodiscard]] Range terms_of(int64_t chunk) const {
    return piece_of(scheme_.terms, scheme_.chunk_terms, chunk);
  }

  [[nodiscard]] Planes planes(int64_t chunk, int64_t line, int64_t word) const {
    return {block(0, chunk).data() + line * scheme_.chunk_terms / 4 + word,
            plane_words(scheme_, lines_)};
  }

  // Returns the scale. A line that is not finite gets a unit of 0.
  [[nodiscard]] float start_line(int64_t line, double squares) const {
    const bool is_scaled = squares > 0 && std::isfinite(squares);
    const int scale = is_scaled ? std::min(scale_for(&scheme_.shared, std::sqrt(squares)), 127) : 0;
    const Certificates own = certificates().from(line);
    *own.largest = 0;
    // Scaling down may underflow.
    *own.dropped = scale < 0 ? static_cast<double>(scheme_.terms) * 0x1p-149 : 0;
    *own.units = std::isfinite(squares) ? isobit_wide_power(-scale) : 0;
    return static_cast<float>(isobit_wide_power(scale));
  }

  void add_lane(const LaneRounding& lanes, int64_t lane, int64_t line) const {
    const Certificates own = certificates().from(line);
    const double largest = lanes.largest[lane];
    *own.largest = std::max(*own.largest, largest + std::min(largest, 0.5));
    *own.dropped += lanes.dropped[lane];
  }

  const ResidueScheme& scheme_;
  int64_t lines_;
  std::byte* memory_;
};

}  // namespace isobit::cpu
