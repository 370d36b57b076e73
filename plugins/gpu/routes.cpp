#include "plugins/gpu/routes.hpp"

#include <cmath>

#include "plugins/common/residues.hpp"

namespace isobit::gpu {
namespace {

// The kernels count a line's terms in 32 bits.
constexpr int64_t most_terms = int64_t{1} << 30;

// A rough time in microseconds: the arithmetic, the memory that is moved, and the launches.
double cost_of(Route route, const Sums& sums, const Limits& limits) {
  const Speeds& speeds = limits.speeds;
  const auto dtype = static_cast<Dtype>(sums.folding.dtype);
  const auto terms = static_cast<double>(sums.terms);
  const auto outputs = static_cast<double>(sums.outputs);
  const double elements =
      terms * static_cast<double>(batches_of(sums) * (sums.rows + sums.columns));
  const int64_t tiles = batches_of(sums) * divide_up(sums.rows, 64) * divide_up(sums.columns, 64);
  const double tiled = 4096 * terms * static_cast<double>(round_up(tiles, limits.compute_units));
  const auto waves = static_cast<double>(divide_up(tiles, 2 * limits.compute_units));
  if (route == Route::tiles) return tiled / (0.45 * speeds.f64_matrix) + 8 * waves + 4;
  if (route == Route::wide && dtype == ISOBIT_F64)
    return 5 * tiled / speeds.f64 + 16 * elements / speeds.bytes + 12;
  if (route == Route::wide) {
    return outputs * terms / std::max(speeds.f64, speeds.f64_matrix) +
           (20 * elements + 24 * outputs) / speeds.bytes + 14;
  }
  const auto moduli = static_cast<double>(moduli_for(sums));
  const double memory = (2 * moduli + 12) * elements + (5 * moduli + 4) * outputs;
  const double in_f64 = 6 * elements + 5 * moduli * outputs;
  return moduli * outputs * terms / speeds.i8_matrix +
         std::max(memory / speeds.bytes, in_f64 / speeds.f64) + 40;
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

Route choose_route(const Sums& sums, const Limits& limits) {
  if (sums.terms == 0 || sums.terms > most_terms || std::min(sums.rows, sums.columns) <= thin)
    return Route::direct;
  if (!limits.f64) return sums.folding.dtype == ISOBIT_F64 ? Route::direct : Route::wide;
  if (limits.route == "residues") return Route::residues;
  if (limits.route == "tiles" && suits_tiles(sums, limits)) return Route::tiles;
  if (limits.route != "auto") return Route::wide;
  const bool has_tiles = limits.speeds.f64_matrix > 0 && suits_tiles(sums, limits);
  // Only these two share a few long sums among many groups.
  if (sums.outputs <= 4096 && sums.terms >= 16384) return has_tiles ? Route::tiles : Route::direct;
  if (limits.speeds.i8_matrix == 0 || !limits.vendor_product)
    return has_tiles ? Route::tiles : Route::wide;
  std::vector<Route> routes{Route::wide, Route::residues};
  if (has_tiles) routes.push_back(Route::tiles);
  return std::ranges::min(routes, {}, [&](Route route) { return cost_of(route, sums, limits); });
}

}  // namespace isobit::gpu
