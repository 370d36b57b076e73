#include "plugins/cpu/product_redo.hpp"

#include <mutex>

namespace isobit::cpu {
namespace {

// As ExactSum, for products of f64 values.
struct FullSum {
  isobit_full_sum sum;

  FullSum() { isobit_full_clear(&sum); }
  void add(double term) { isobit_full_add(&sum, isobit_bits_of_wide(term)); }
  void merge(FullSum& other) {
    isobit_full_spread(&sum);
    isobit_full_spread(&other.sum);
    for (int at = 0; at < ISOBIT_FULL_DIGITS; ++at) sum.digits[at] += other.sum.digits[at];
  }
  uint64_t round(Dtype dtype, uint64_t divisor) { return isobit_full_round(dtype, &sum, divisor); }
};

void add_products(const Kernels& kernels, const float* a, const float* b, int64_t count,
                  ExactSum& sum) {
  kernels.sum->add_exactly(a, b, count, sum);
}

void add_products(const Kernels& kernels, const double* a, const double* b, int64_t count,
                  FullSum& sum) {
  kernels.product->add_doubles_exactly(a, b, count, sum.sum);
}

// The outputs of a strip of columns are summed together, so that each line is read once for all.
// The fewer they are, the wider it is.
constexpr int64_t narrow_strip = 16;
constexpr int64_t wide_strip = 128;
constexpr size_t strip_outputs = 512;

template <class Real>
class Strip {
 public:
  std::array<std::conditional_t<std::is_same_v<Real, float>, ExactSum, FullSum>, strip_outputs>
      sums;

  void clear(size_t count) { std::uninitialized_default_construct_n(sums.begin(), count); }

  void add_up(const Kernels& kernels, const OperandsOf<Real>& operands, const Tile& tile, Range all,
              std::span<const Place> places) {
    clear(places.size());
    std::array<bool, wide_strip> is_used{};
    for (const Place place : places) is_used[place.column % wide_strip] = true;
    std::array<int64_t, wide_strip> list;
    size_t count = 0;
    for (int64_t at = 0; at < wide_strip; ++at) {
      if (is_used[at]) list[count++] = at;
    }
    const int64_t corner = tile.columns.first + places.front().column / wide_strip * wide_strip;
    for (int64_t done = 0; done < all.count; done += most_terms) {
      const Range terms{all.first + done, std::min(most_terms, all.count - done)};
      read_columns(operands, terms, corner, {list.data(), count});
      const Real* a = nullptr;
      for (size_t at = 0; at < places.size(); ++at) {
        const auto [column, row] = places[at];
        if (at == 0 || row != places[at - 1].row)
          a = operands.read_a({tile.rows.first + row, 1}, terms, row_.data()).data;
        add_products(kernels, a, columns_[column % wide_strip], terms.count, sums[at]);
      }
    }
  }

 private:
  static constexpr int64_t most_terms = 1024;
  static constexpr int64_t band = 8;

  void read_columns(const OperandsOf<Real>& operands, Range terms, int64_t corner,
                    std::span<const int64_t> used) {
    for (const int64_t at : used) {
      columns_[at] = operands.reads_by_column()
                         ? operands.read_column(terms, corner + at, staging_[at].data())
                         : staging_[at].data();
    }
    // Going down one column would wait for a cache line at each term.
    const Range range{corner + used.front(), used.back() - used.front() + 1};
    for (int64_t done = 0; !operands.reads_by_column() && done < terms.count; done += band) {
      const BlockOf<Real> b = operands.read_b(
          {terms.first + done, std::min(band, terms.count - done)}, range, row_.data());
      int64_t fetched = -1;
      for (const int64_t at : used) {
        const Real* const values = b.data + (at - used.front());
        if (const int64_t line = at / (64 / sizeof(Real)); line != fetched) {
          fetched = line;
          for (int64_t term = 0; term < band; ++term)
            __builtin_prefetch(values + (band + term) * b.row_stride, 0, 2);
        }
        for (int64_t term = 0; term < b.rows; ++term)
          staging_[at][done + term] = values[term * b.row_stride];
      }
    }
  }

  std::array<const Real*, wide_strip> columns_;
  alignas(64) std::array<Real, std::max(most_terms, band* wide_strip)> row_;
  std::array<std::array<Real, most_terms + 16>, wide_strip> staging_;
};

}  // namespace

template <class Real>
LaterTiers<Real>::LaterTiers(const Context& context, const plugin::Product& problem, Tiling tiling,
                             int64_t segment_terms)
    : context_(context),
      problem_(problem),
      segment_terms_(segment_terms),
      segment_bytes_(std::max<int64_t>(OffsetSums<Real>::bytes_for(tiling), sizeof(Strip<Real>))),
      places_(memory_.add<Place>(tiling.rows * tiling.columns)),
      work_(memory_.add<std::byte>(
          is_split() ? std::max(tiling.rows * tiling.columns * sizeof(isobit_pair_sum),
                                sizeof(Strip<Real>))
                     : segment_bytes_)) {}

template <class Real>
void LaterTiers<Real>::settle(const OperandsOf<Real>& operands, const Tile& tile, int64_t count,
                              std::byte* memory) const {
  std::span<Place> open(places(memory), static_cast<size_t>(count));
  // Offset sums read every line twice. An exact sum is slow to read a column that is not dense,
  // but faster than that where the lines are too long for the caches.
  const int64_t lines = tile.rows.count + tile.columns.count;
  const bool reads_well = !problem_.window && (is_split() || plugin::is_dense(problem_.b.rows));
  if (count > (reads_well ? lines : lines / 4))
    open = add_offset_sums(operands, tile, open, memory + work_);

  const int width_bits = std::countr_zero<uint64_t>(
      std::ssize(open) > 4 * tile.columns.count ? narrow_strip : wide_strip);
  const auto strip_of = [&](Place place) { return place.column >> width_bits; };
  while (!open.empty()) {
    // Takes one strip's places out, and keeps the order.
    std::array<Place, strip_outputs> taken;
    size_t taken_count = 0;
    size_t kept = 0;
    const int64_t strip = strip_of(open.front());
    for (const Place place : open) {
      (strip_of(place) == strip ? taken[taken_count++] : open[kept++]) = place;
      if (taken_count < strip_outputs) continue;
      add_exact_sums(operands, tile, taken, memory + work_);
      taken_count = 0;
    }
    if (taken_count > 0)
      add_exact_sums(operands, tile, {taken.data(), taken_count}, memory + work_);
    open = open.first(kept);
  }
}

// Calls work(terms, scratch, mutex).
template <class Real>
template <class Work>
void LaterTiers<Real>::for_each_segment(Work work) const {
  std::mutex mutex;
  context_.parallel_for(divide_up(problem_.terms, segment_terms_), segment_bytes_,
                        [&](int64_t segment, std::byte* scratch) {
                          work(piece_of(problem_.terms, segment_terms_, segment), scratch, mutex);
                        });
}

// Returns the places that stay open.
template <class Real>
std::span<Place> LaterTiers<Real>::add_offset_sums(const OperandsOf<Real>& operands,
                                                   const Tile& tile, std::span<Place> places,
                                                   std::byte* memory) const {
  const Dtype dtype = std::is_same_v<Real, double> ? ISOBIT_F64 : problem_.out_dtype;
  const auto decide = [&](auto sum_at) {
    size_t kept = 0;
    for (size_t at = 0; at < places.size(); ++at) {
      const int64_t row = tile.rows.first + places[at].row;
      const int64_t column = tile.columns.first + places[at].column;
      isobit_pair_sum sum = sum_at(at);
      if (operands.has_bias()) sum = isobit_pair_add(sum, operands.bias(row, column));
      uint64_t bits = isobit_nan(dtype);
      if (std::isnan(sum.high) || isobit_pair_decide(dtype, sum, 1, &bits)) {
        operands.write_bits(row, column, bits);
      } else {
        places[kept++] = places[at];
      }
    }
    return places.first(kept);
  };
  const ProductKernels& kernels = *context_.kernels.product;
  if (!is_split()) {
    const OffsetSums<Real> sums(kernels, operands, tile, {0, problem_.terms}, places, memory);
    return decide([&](size_t at) { return sums.at(places[at]); });
  }
  auto* const totals = array_at<isobit_pair_sum>(memory, 0);
  std::fill_n(totals, places.size(), isobit_pair_zero());
  for_each_segment([&](Range terms, std::byte* scratch, std::mutex& mutex) {
    const OffsetSums<Real> sums(kernels, operands, tile, terms, places, scratch);
    const std::lock_guard lock(mutex);
    for (size_t at = 0; at < places.size(); ++at)
      totals[at] = isobit_pair_merge(totals[at], sums.at(places[at]));
  });
  return decide([&](size_t at) { return totals[at]; });
}

template <class Real>
void LaterTiers<Real>::add_exact_sums(const OperandsOf<Real>& operands, const Tile& tile,
                                      std::span<const Place> places, std::byte* memory) const {
  Strip<Real>& total = *array_at<Strip<Real>>(memory, 0);
  if (is_split()) {
    total.clear(places.size());
    for_each_segment([&](Range terms, std::byte* scratch, std::mutex& mutex) {
      Strip<Real>& part = *array_at<Strip<Real>>(scratch, 0);
      part.add_up(context_.kernels, operands, tile, terms, places);
      const std::lock_guard lock(mutex);
      for (size_t at = 0; at < places.size(); ++at) total.sums[at].merge(part.sums[at]);
    });
  } else {
    total.add_up(context_.kernels, operands, tile, {0, problem_.terms}, places);
  }
  for (size_t at = 0; at < places.size(); ++at) {
    const int64_t row = tile.rows.first + places[at].row;
    const int64_t column = tile.columns.first + places[at].column;
    if (operands.has_bias()) total.sums[at].add(operands.bias(row, column));
    operands.write_bits(row, column, total.sums[at].round(problem_.out_dtype, 1));
  }
}

template class LaterTiers<float>;
template class LaterTiers<double>;

int64_t TileRounder::round_row(const ProductOperands& operands, const Tile& tile, int64_t row,
                               Estimates estimates, Place* places) const {
  alignas(64) std::array<float, most_tile_columns> values;
  std::array<int32_t, most_tile_columns> undecided;
  const int64_t width = tile.columns.count;
  if (operands.has_bias()) {
    const float* bias = operands.read_bias(tile.rows.first + row, tile.columns, values.data());
    kernels_.add_columns({bias, 0, 1, width}, estimates);
  }
  const int64_t count =
      kernels_.decide(estimates, width, out_dtype_, 1, values.data(), undecided.data());
  operands.write(tile.rows.first + row, tile.columns, values.data());
  for (int64_t at = 0; at < count; ++at)
    places[at] = {static_cast<uint16_t>(undecided[at]), static_cast<uint16_t>(row)};
  return count;
}

}  // namespace isobit::cpu
