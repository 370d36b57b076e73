#include "plugins/gpu/routes.hpp"

#include <cmath>

#include "plugins/common/residues.hpp"

namespace isobit::gpu {
namespace {

// The kernels count a line's terms in 32 bits.
constexpr int64_t most_terms = int64_t{1} << 30;

// From so many terms, sharing each sum among groups can pay. For few outputs it always does.
constexpr int64_t long_terms = 16384;
constexpr int64_t few_outputs = 4096;

double real(int64_t count) { return static_cast<double>(count); }

Extent whole_of(const Sums& sums) { return {batches_of(sums), sums.rows, sums.columns}; }

int64_t tiles_in(Extent size) {
  return size.batches * divide_up(size.rows, 64) * divide_up(size.columns, 64);
}

int64_t resident_tiles(const Sums& sums, const Limits& limits) {
  return (suits_ring(sums, limits) ? 3 : 2) * limits.compute_units;
}

// The products that the device has time for, while groups take a tile and `terms` each.
double tiled_products(int64_t groups, int64_t terms, const Limits& limits) {
  return 4096 * real(terms) * real(round_up(groups, limits.compute_units));
}

// The share of outputs that a norm bound of this weight leaves open on bell-shaped input, where
// the norms' product is about sqrt(terms) times an output.
double open_share(const Sums& sums, double weight) {
  const int precision = isobit_fraction_bits(static_cast<Dtype>(sums.folding.out_dtype)) + 1;
  return std::min(std::ldexp(5 * weight * std::sqrt(real(sums.terms)), precision - 53), 1.0);
}

// The costs are rough times in microseconds, on bell-shaped input: the arithmetic, the memory that
// is moved, and the launches.

// Of `redo`, for each product of a tile. An open output reads `bytes` for each of its own.
double redo_cost(double share, double bytes, const Speeds& speeds) {
  return share > 1.0 / 16 ? 5 / speeds.f64 : share * bytes / speeds.bytes;
}

double tiles_cost(const Sums& sums, int64_t segments, const Limits& limits) {
  const Speeds& speeds = limits.speeds;
  const int64_t groups = tiles_in(whole_of(sums)) * segments;
  const int64_t terms = divide_up(sums.terms, segments);
  const double tiled = tiled_products(groups, terms, limits);
  const bool in_ring = suits_ring(sums, limits);
  const double waves = real(divide_up(groups, resident_tiles(sums, limits)));
  const double estimating = tiled / ((in_ring ? 0.6 : 0.45) * speeds.f64_matrix) + 8 * waves + 4;
  const double share = open_share(sums, 64 + real(terms) / 64);
  // Nothing is packed, so one factor of a redone product takes a sector of memory to itself.
  constexpr double sector = 32;
  if (segments == 1) return estimating + tiled * redo_cost(share, sector, speeds);
  const double each = 64 * real(segments) + share * real(sums.terms) * sector;
  return estimating + 12 + real(sums.outputs) * each / speeds.bytes;
}

double panels_cost(Route route, const Sums& sums, Extent size, const Limits& limits) {
  const Speeds& speeds = limits.speeds;
  const bool is_f64 = sums.folding.dtype == ISOBIT_F64;
  const double terms = real(sums.terms);
  const double outputs = real(sums.outputs);
  const double panels = real(panel_count(sums, size));
  // Each cut of the columns packs all the rows again.
  const double elements = terms * real(batches_of(sums)) *
                          real(sums.rows * divide_up(sums.columns, size.columns) + sums.columns);
  const double tiled = panels * tiled_products(tiles_in(size), sums.terms, limits);
  // One team packs a whole line, however few there are.
  const auto moving = [&](double bytes) {
    return std::max(bytes / speeds.bytes, panels * terms / 256);
  };
  if (route == Route::wide && is_f64)
    return 5 * tiled / speeds.f64 + moving(16 * elements) + 12 * panels;
  if (route == Route::wide) {
    return outputs * terms / std::max(speeds.f64, speeds.f64_matrix) +
           moving(20 * elements + 24 * outputs) +
           tiled * redo_cost(open_share(sums, terms / 2), 8, speeds) + 14 * panels;
  }
  const double moduli = real(moduli_for(sums));
  const double memory =
      (2 * moduli + 12) * elements + ((limits.byte_sums ? 2 : 5) * moduli + 4) * outputs;
  // Hopper's kernel has whole tiles of 256 by 256.
  const double products = limits.byte_sums ? 0.85 * panels * real(size.batches) *
                                                 real(round_up(size.rows, 256)) *
                                                 real(round_up(size.columns, 256)) * terms
                                           : outputs * terms;
  const double in_f64 = 6 * elements + 5 * moduli * outputs;
  const double share = sums.terms <= long_terms ? 0 : 0.001;
  return moduli * products / speeds.i8_matrix + std::max(moving(memory), in_f64 / speeds.f64) +
         tiled * redo_cost(share, is_f64 ? 16 : 8, speeds) + 40 * panels;
}

// Each product loads its own factors, about half of them from a cache.
double direct_cost(const Sums& sums, const Limits& limits) {
  const Speeds& speeds = limits.speeds;
  const double each = sums.folding.dtype == ISOBIT_F64 ? 24 / speeds.f64 + 8 / speeds.bytes
                                                       : 4 / speeds.f64 + 4 / speeds.bytes;
  // Finding a term of a patch takes divisions.
  return real(sums.outputs) * real(sums.terms) * each * (sums.b.windowed != 0 ? 4 : 1) + 8;
}

// As tile_segments, if the workspace and the cost were no object.
int64_t wanted_segments(const Sums& sums, const Limits& limits) {
  const int64_t filling = 2 * resident_tiles(sums, limits) / tiles_in(whole_of(sums));
  if (sums.outputs <= few_outputs) return std::min(filling, sums.terms / 1024);
  if (sums.terms < long_terms) return 1;
  // Short segments also keep the norm bound tight.
  return std::min(std::max(filling, sums.terms / long_terms), sums.terms / 1024);
}

bool tiles_fit(const Sums& sums, const Limits& limits) {
  if (!suits_tiles(sums, limits)) return false;
  // The measures, the marks and the calm words, in four padded arrays.
  const double bytes =
      real(sums.rows + sums.columns) * sizeof(Measure) +
      real(sums.rows * divide_up(sums.columns, 4) + 4 * tiles_in({1, sums.rows, sums.columns}));
  return bytes * real(batches_of(sums)) + 4 * 256 <= real(limits.workspace_bytes) ||
         tile_segments(sums, limits) > 1;
}

Route cheapest_route(const Sums& sums, const Limits& limits, bool has_tiles) {
  Route best = Route::direct;
  double least = HUGE_VAL;
  const auto consider = [&](Route route, double cost) {
    if (cost >= least) return;
    best = route;
    least = cost;
  };
  bool is_cut = false;
  for (const Route route : {Route::wide, Route::residues}) {
    const std::optional<Extent> size = panel_size(sums, limits, route);
    if (size) consider(route, panels_cost(route, sums, *size, limits));
    is_cut = is_cut || !size || panel_count(sums, *size) > 1;
  }
  if (has_tiles) consider(Route::tiles, tiles_cost(sums, tile_segments(sums, limits), limits));
  if (is_cut || sums.terms >= long_terms) consider(Route::direct, direct_cost(sums, limits));
  return best;
}

}  // namespace

int64_t moduli_for(const Sums& sums) {
  // Where `correct` runs, an open output costs little, and four times as many may be.
  const bool corrects = sums.folding.dtype != ISOBIT_F64 && sums.terms <= 16384;
  return plugin::moduli_needed(static_cast<Dtype>(sums.folding.dtype),
                               static_cast<Dtype>(sums.folding.out_dtype),
                               corrects ? sums.terms * 2 / 5 + 1 : sums.terms);
}

bool has_short_offsets(const Sums& sums) {
  const auto fits = [](double extent) { return extent < 0x1p30; };
  const auto spans = [&](const Operand& operand) {
    return operand.terms.rank == 1 &&
           fits(static_cast<double>(std::abs(operand.terms.strides[0]) + 1) *
                static_cast<double>(sums.terms + 64));
  };
  if (!spans(sums.a) || !fits(static_cast<double>(sums.columns))) return false;
  if (sums.b.windowed == 0) return spans(sums.b);
  const Window& window = sums.window;
  const int64_t channels = sums.terms / (window.y.taps * window.x.taps);
  double extent =
      static_cast<double>(std::abs(window.channel_stride)) * static_cast<double>(channels);
  for (const WindowAxis& axis : {window.y, window.x}) {
    const double reach = static_cast<double>(axis.taps) * static_cast<double>(axis.dilation);
    if (reach > UINT16_MAX) return false;
    extent += (static_cast<double>(axis.outputs) * static_cast<double>(axis.stride) + reach +
               static_cast<double>(axis.padding + axis.image_size)) *
              static_cast<double>(std::abs(axis.image_stride) + 1);
  }
  return fits(extent);
}

bool suits_tiles(const Sums& sums, const Limits& limits) {
  return limits.f64 && limits.group_size == 256 && sums.folding.dtype != ISOBIT_F64 &&
         has_short_offsets(sums);
}

bool suits_ring(const Sums& sums, const Limits& limits) {
  const auto is_even = [](const Operand& operand) {
    return operand.lines.rank == 1 && std::abs(operand.lines.strides[0]) < (1 << 24) &&
           std::abs(operand.terms.strides[0]) < (1 << 24);
  };
  // Its groups are smaller, so one that has a compute unit to itself takes longer.
  const bool is_large =
      tiles_in(whole_of(sums)) > 3 * limits.compute_units || sums.terms >= long_terms;
  return limits.ring_tiles && (is_large || limits.route == "tiles") &&
         sums.folding.dtype == ISOBIT_F32 && is_even(sums.a) &&
         (sums.b.windowed != 0 ? std::max(sums.window.y.taps, sums.window.x.taps) <= RING_TAPS
                               : is_even(sums.b));
}

int64_t tile_segments(const Sums& sums, const Limits& limits) {
  const int64_t count = std::clamp<int64_t>(
      wanted_segments(sums, limits), 1, most_segments({"thin_product", ISOBIT_F32}, sums, limits));
  if (sums.outputs <= few_outputs || limits.speeds.f64_matrix == 0) return count;
  return tiles_cost(sums, count, limits) < tiles_cost(sums, 1, limits) ? count : 1;
}

Route choose_route(const Sums& sums, const Limits& limits, bool fast) {
  if (sums.terms == 0 || sums.terms > most_terms || std::min(sums.rows, sums.columns) <= thin)
    return Route::direct;
  const std::optional<Extent> wide = panel_size(sums, limits, Route::wide);
  const Route plain = wide ? Route::wide : Route::direct;
  if (!limits.f64) return sums.folding.dtype == ISOBIT_F64 ? Route::direct : plain;
  if (!fast && limits.route == "residues" && panel_size(sums, limits, Route::residues))
    return Route::residues;
  if (!fast && limits.route == "tiles" && tiles_fit(sums, limits)) return Route::tiles;
  if (limits.route != "auto") return plain;

  const bool has_tiles = !fast && limits.speeds.f64_matrix > 0 && tiles_fit(sums, limits);
  const bool is_long = sums.terms >= long_terms;
  // Only these two share a few long sums among many groups.
  if (is_long && sums.outputs <= few_outputs) {
    if (!has_tiles) return Route::direct;
    const int64_t segments = tile_segments(sums, limits);
    const bool is_cramped = segments < wanted_segments(sums, limits);
    return is_cramped && direct_cost(sums, limits) < tiles_cost(sums, segments, limits)
               ? Route::direct
               : Route::tiles;
  }
  if (fast) return plain;
  if (limits.speeds.i8_matrix > 0 && limits.vendor_product)
    return cheapest_route(sums, limits, has_tiles);
  if (has_tiles) return Route::tiles;
  // Such a panel has a tile for one compute unit in eight, at most.
  const bool is_idle =
      wide && wide->batches * wide->rows * wide->columns <= 512 * limits.compute_units;
  return is_long && is_idle ? Route::direct : plain;
}

}  // namespace isobit::gpu
