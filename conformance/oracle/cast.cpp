// cast. Every real value is an f64 or a 128-bit integer, so this needs no MPFR.
#include "conformance/numbers.hpp"
#include "conformance/oracle/exact.hpp"

namespace isobit::conformance {
namespace {

struct Converted {
  uint64_t bits;
  bool fits;
};

class Cast {
 public:
  Cast(Dtype from, Dtype to, bool saturate)
      : from_(from), to_(to), saturate_(saturate), whole_source_(from), whole_target_(to) {
    if (is_float(from)) source_.emplace(from);
    if (is_float(to)) target_.emplace(to);
  }

  [[nodiscard]] Converted operator()(uint64_t bits) const {
    if (source_) return from_float(source_->decode(bits));
    const Whole value = whole_source_.decode(bits);
    if (!target_) return from_whole(value, saturate_);
    const double nearest =
        value < 0 ? static_cast<double>(static_cast<int64_t>(value)) : static_cast<double>(bits);
    const Whole excess = describe(from_).bits < 64 ? 0 : static_cast<Whole>(nearest) - value;
    return from_float(to_ == ISOBIT_F64 ? nearest : to_odd(nearest, static_cast<int>(excess)));
  }

 private:
  [[nodiscard]] Converted from_whole(Whole value, bool clamp) const {
    if (to_ == ISOBIT_BOOL) return {value != 0 ? 1U : 0U, true};
    const Whole clamped = std::clamp(value, whole_target_.lowest, whole_target_.highest);
    return {whole_target_.wrap(clamp ? clamped : value), clamped == value};
  }

  [[nodiscard]] Converted from_float(double value) const {
    if (target_) {
      const double limit = saturate_ ? target_->largest() : HUGE_VAL;
      return {target_->nearest(std::clamp(value, -limit, limit)), !target_->lacks(value)};
    }
    if (to_ == ISOBIT_BOOL) return {value != 0 ? 1U : 0U, std::isfinite(value)};
    if (std::isnan(value)) return {0, false};
    return from_whole(static_cast<Whole>(std::clamp(value, -0x1p65, 0x1p65)), true);
  }

  Dtype from_;
  Dtype to_;
  bool saturate_;
  Integers whole_source_;
  Integers whole_target_;
  std::optional<Floats> source_;
  std::optional<Floats> target_;
};

}  // namespace

Answer answer_any_cast(const Call& call) {
  if (call.traced) return {.sources = {{0, *call.traced}}};
  const Array x = call.inputs[0].parts();
  const int64_t in_parts = is_complex(call.inputs[0].dtype) ? 2 : 1;
  Answer answer{Array(call.out_dtype, call.inputs[0].shape)};
  Array parts = answer.output.parts();
  const int64_t spacing = is_complex(call.out_dtype) && in_parts == 1 ? 2 : 1;
  const Cast cast(x.dtype, parts.dtype, call.flag("saturate"));
  const bool checked = call.flag("checked");
  for (int64_t index = 0; index < x.size(); ++index) {
    const auto [bits, fits] = cast(x.bits(index));
    parts.set_bits(index * spacing, bits);
    const bool listed = !answer.refused.empty() && answer.refused.back() == index / in_parts;
    if (checked && !fits && !listed) answer.refused.push_back(index / in_parts);
  }
  answer.output.bytes = std::move(parts.bytes);
  return answer;
}

}  // namespace isobit::conformance
