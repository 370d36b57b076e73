#include "plugins/common/scan.hpp"

#include "plugins/common/scan.h"

namespace isobit::plugin {

ScanParameters cut_scan(const Scan& scan, int64_t items) {
  constexpr int64_t least_terms = 64;
  constexpr int64_t most_items = int64_t{1} << 16;
  ScanParameters cut = scan.parameters;
  const int64_t wanted = std::max<int64_t>(std::min(items, most_items) / cut.lines, 1);
  cut.segment_terms = std::max(divide_up(cut.length, wanted), least_terms);
  cut.segments = divide_up(cut.length, cut.segment_terms);
  cut.words = 1;
  if (cut.folding.rule != FOLD_SUM) return cut;

  // The exponents of the last places of a term, and of a pair's sum of terms, as f64.
  const auto dtype = static_cast<Dtype>(cut.folding.dtype);
  const bool is_float = isobit_is_float(dtype);
  const int least = std::max((is_float ? isobit_least_exponent(dtype) : 0) - 52, -1074);
  const int most =
      std::min((is_float ? 1 << (isobit_exponent_bits(dtype) - 1) : 64) + 45 - 52, 971);
  cut.first_digit = (least - ISOBIT_FULL_LEAST_EXPONENT) / 32;
  cut.words = 2 + (most - ISOBIT_FULL_LEAST_EXPONENT) / 32 + ISOBIT_FULL_REACH - cut.first_digit;
  return cut;
}

int64_t block_items(const ScanParameters& scan) {
  return scan.lines * scan.words * divide_up(scan.segments - 1, SCAN_BLOCK);
}

}  // namespace isobit::plugin
