#include "conformance/numbers.hpp"

namespace isobit::conformance {

Floats::Floats(Dtype dtype)
    : dtype_(dtype), sign_(uint64_t{1} << (describe(dtype).bits - 1)), format_(find_format(dtype)) {
  if (format_) return;
  // From the OCP's definitions: the least subnormal, and the values in a binade.
  auto [step, per_binade] = dtype == ISOBIT_F8E4M3   ? std::pair{0x1p-9, 8U}
                            : dtype == ISOBIT_F8E5M2 ? std::pair{0x1p-16, 4U}
                                                     : std::pair{0.5, 2U};
  for (double value = 0; steps_.size() < describe(dtype).highest + 2; value += step) {
    if (steps_.size() > per_binade && steps_.size() % per_binade == 0) step *= 2;
    steps_.push_back(value);
  }
}

double Floats::decode(uint64_t bits) const {
  if (format_) return format_->decode(bits);
  const uint64_t magnitude = bits & (sign_ - 1);
  const double value = magnitude + 1 < steps_.size() ? steps_[magnitude]
                       : magnitude == describe(dtype_).infinity
                           ? HUGE_VAL
                           : std::numeric_limits<double>::quiet_NaN();
  return bits == magnitude ? value : -value;
}

uint64_t Floats::nearest_step(double magnitude) const {
  const auto above = static_cast<uint64_t>(
      std::lower_bound(steps_.begin() + 1, steps_.end() - 1, magnitude) - steps_.begin());
  const double middle = (steps_[above - 1] + steps_[above]) / 2;
  return magnitude < middle || (magnitude == middle && above % 2 == 1) ? above - 1 : above;
}

uint64_t Floats::nearest(double value) const {
  if (format_) return format_->nearest(value);
  const isobit_dtype_info& info = describe(dtype_);
  if (std::isnan(value)) return info.nan != 0 ? info.nan : info.highest;
  const uint64_t sign = std::signbit(value) ? sign_ : 0;
  const uint64_t step = nearest_step(std::fabs(value));
  if (step <= info.highest || info.infinity != 0) return sign | step;
  return info.nan != 0 ? info.nan : sign | info.highest;
}

bool Floats::lacks(double value) const {
  const isobit_dtype_info& info = describe(dtype_);
  if (!std::isfinite(value)) return (std::isnan(value) ? info.nan : info.infinity) == 0;
  return (format_ ? format_->nearest(std::fabs(value)) : nearest_step(std::fabs(value))) >
         info.highest;
}

}  // namespace isobit::conformance
