#include "conformance/checks/judge.hpp"

#include <fmt/format.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

namespace isobit::conformance {
namespace {

// The rule for an element that lacks the oracle's bits.
class Rule {
 public:
  Rule(const Answer& answer, isobit_mode mode, const std::optional<isobit_bound>& declared)
      : answer_(answer), format_(find_format(answer.output.dtype)) {
    if (mode == ISOBIT_FAST && declared && !answer.terms.empty()) {
      declared_.emplace(*declared, answer.output.dtype);
      limit_ = declared->ulp_limit;
    }
    bounded_ = declared_ || (mode == ISOBIT_FAST && !answer.tolerances.empty());
  }

  [[nodiscard]] bool bounded() const { return bounded_; }
  [[nodiscard]] double measured_ulp() const { return measured_ulp_; }

  // Where there is a bound, any NaN stands for any other.
  [[nodiscard]] bool both_nan(uint64_t bits, int64_t index) const {
    return bounded_ && format_->is_nan(bits) && format_->is_nan(answer_.output.bits(index));
  }

  // The limit that these bits break, with its name.
  std::optional<std::pair<const char*, double>> broken_by(uint64_t bits, int64_t index) {
    const double got = format_->decode(bits);
    const double rounded = format_->decode(answer_.output.bits(index));
    if (got == rounded) return std::nullopt;
    if (!declared_) {
      const auto [centre, radius] = answer_.tolerances[index];
      if (std::isfinite(centre) && std::fabs(got - centre) <= radius) return std::nullopt;
      return {{"the bound of", radius}};
    }
    const Terms& terms = answer_.terms[index];
    if (!std::isfinite(got) && declared_->excuses(terms, got)) return std::nullopt;
    const double radius = declared_->radius(terms);
    const double error = std::fabs(got - terms.result);
    if (!std::isfinite(error)) return {{"the declared arithmetic's bound of", radius}};
    const double ulp =
        declared_->in_last_places(terms, std::isfinite(rounded) ? std::fabs(got - rounded) : error);
    measured_ulp_ = std::max(measured_ulp_, ulp);
    if (error > radius) return {{"the declared arithmetic's bound of", radius}};
    if (ulp > limit_) return {{"the declared ULP limit of", limit_}};
    return std::nullopt;
  }

 private:
  const Answer& answer_;
  std::optional<FloatFormat> format_;
  std::optional<DeclaredBound> declared_;
  bool bounded_;
  double limit_ = 0;
  double measured_ulp_ = 0;
};

}  // namespace

Outcome judge(const Array& output, const Answer& answer, isobit_mode mode,
              std::optional<uint64_t> ulp_limit, const std::optional<isobit_bound>& declared) {
  const Array& expected = answer.output;
  Outcome outcome{.digest = XXH3_64bits(output.bytes.data(), output.bytes.size()),
                  .max_ulp = 0,
                  .histogram = {static_cast<uint64_t>(output.size())}};
  Rule rule(answer, mode, declared);
  int64_t wrong = 0;
  std::string fault = "expected";
  const int64_t examined = same_bits(output, expected) ? 0 : output.size();
  bool any_differs = examined == 0;
  for (int64_t index = 0; index < examined; ++index) {
    const uint64_t distance = ulp_distance(output, expected, index);
    any_differs = any_differs || distance != 0;
    if (distance == 0 || rule.both_nan(output.bits(index), index)) continue;
    outcome.max_ulp = std::max(*outcome.max_ulp, distance);
    const size_t bin = std::bit_width(distance);
    outcome.histogram.resize(std::max(outcome.histogram.size(), bin + 1));
    --outcome.histogram[0];
    ++outcome.histogram[bin];
    if (rule.bounded()) {
      auto broken = rule.broken_by(output.bits(index), index);
      if (!broken && distance > ulp_limit.value_or(distance))
        broken = {"--max-ulp", static_cast<double>(*ulp_limit)};
      if (!broken) continue;
      if (wrong == 0) fault = fmt::format("beyond {} {:.4g} from", broken->first, broken->second);
    }
    if (wrong++ == 0)
      outcome.mismatch = {index, element_text(expected, index), element_text(output, index),
                          distance};
  }
  if (mode == ISOBIT_FAST && declared) {
    outcome.status = Status::declared;
    outcome.declaration = {dtype_name(declared->accumulator),
                           (declared->flags & ISOBIT_BOUND_FLUSHES_SUBNORMALS) != 0,
                           declared->ulp_limit, rule.measured_ulp()};
  }
  if (const std::optional<Mismatch>& first = outcome.mismatch) {
    outcome.status = Status::failed;
    outcome.message =
        fmt::format("{} of {} outputs are wrong; element {} is {}, {} {}, {} ULP away", wrong,
                    output.size(), first->index, first->actual, fault, first->expected, first->ulp);
    if (mode == ISOBIT_FAST && declared && !rule.bounded())
      outcome.message += "; no bound can be declared for this op and dtype";
  }
  if (!any_differs) {
    outcome.status = Status::failed;
    outcome.message = "the spare bits of the last byte are not zero";
  }
  return outcome;
}

Outcome judge_several(const Arrays& outputs, const Answer& answer, const char* const* names) {
  Outcome all{.max_ulp = 0};
  std::vector<uint64_t> digests;
  for (size_t index = 0; index < outputs.size(); ++index) {
    const Array& expected = index == 0 ? answer.output : answer.later_outputs.at(index - 1);
    const Outcome one = judge(outputs[index], {expected}, ISOBIT_EXACT, {});
    digests.push_back(one.digest.value_or(0));
    all.max_ulp = std::max(all.max_ulp, one.max_ulp);
    all.histogram.resize(std::max(all.histogram.size(), one.histogram.size()));
    for (size_t bin = 0; bin < one.histogram.size(); ++bin)
      all.histogram[bin] += one.histogram[bin];
    if (all.mismatch || !one.mismatch) continue;
    all.status = Status::failed;
    all.message = fmt::format("in {}, {}", names[index], one.message);
    all.mismatch = one.mismatch;
    all.mismatch->output = index;
  }
  all.digest = XXH3_64bits(digests.data(), digests.size() * sizeof(uint64_t));
  return all;
}

}  // namespace isobit::conformance
