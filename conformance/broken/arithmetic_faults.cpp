// Plugins that compute something a little different.
#include <numeric>
#include <span>

#include "conformance/broken/fault.hpp"

namespace isobit::broken {
namespace {

double rounded(Dtype dtype, double value) {
  return format_of(dtype).decode(format_of(dtype).nearest(value));
}

double in_f64(std::span<const double> terms) {
  return std::accumulate(terms.begin(), terms.end(), 0.0);
}

double in_f32(std::span<const double> terms) {
  float total = 0;
  for (const double term : terms) total += static_cast<float>(term);
  return total;
}

// Inside fast mode's bound, however it is cut.
void sum_in_pieces(const Launch& launch, const std::function<size_t(size_t)>& piece_length) {
  launch.sum([&](std::span<const double> terms) {
    std::vector<double> partials;
    const size_t length = std::max<size_t>(piece_length(terms.size()), 1);
    for (size_t first = 0; first < terms.size(); first += length)
      partials.push_back(in_f32(terms.subspan(first, std::min(length, terms.size() - first))));
    return in_f32(partials);
  });
}

void sum_by_thread(Launch& launch) {
  sum_in_pieces(launch, [&](size_t count) {
    return (count + launch.plan.threads - 1) / launch.plan.threads;
  });
}

// Runs the good kernel, and then has `change` go over the output's bits.
void change_bits(const Launch& launch, uint64_t (*change)(FloatFormat, uint64_t)) {
  launch.good();
  const Elements output = launch.output();
  for (int64_t index = 0; index < output.size(); ++index)
    output.set_bits(index, change(output.format(), output.bits(index)));
}

// Writes the bits that convert(format, value) gives.
void cast_with(const Launch& launch, uint64_t (*convert)(FloatFormat, double)) {
  const Elements output = launch.output();
  for (int64_t index = 0; index < output.size(); ++index)
    output.set_bits(index, convert(output.format(), launch.input(0).get(index)));
}

// Remembers each result in f32, and uses that while the memory still holds its rounding.
void keep_chain_in_f32(Launch& launch) {
  thread_local const std::byte* kept_for = nullptr;
  thread_local std::vector<double> kept;
  const bool chained =
      launch.input(0).first == kept_for && std::ssize(kept) == launch.output().size();
  std::vector<double> sums;
  launch.map([&](double a, double b) {
    if (chained && rounded(ISOBIT_BF16, kept[sums.size()]) == a) a = kept[sums.size()];
    return sums.emplace_back(rounded(ISOBIT_F32, a + b));
  });
  kept = std::move(sums);
  kept_for = launch.output().first;
}

double flushed_half(double value) { return std::fabs(value) < 0x1p-14 ? 0 : value; }

double pairwise_in_f16(std::span<const double> terms) {
  if (terms.size() < 2) return flushed_half(rounded(ISOBIT_F16, in_f64(terms)));
  const size_t half = terms.size() / 2;
  return flushed_half(rounded(
      ISOBIT_F16, pairwise_in_f16(terms.first(half)) + pairwise_in_f16(terms.subspan(half))));
}

// Hardware that accumulates in f16 and flushes subnormals, with what its plugin says of it.
Fault half_hardware(const char* name, isobit_bound declares) {
  return {.name = name,
          .where = "@(sum|mean|matmul)/f16/fast",
          .launch = [](Launch& launch) { launch.sum(pairwise_in_f16, flushed_half); },
          .declares = declares};
}

}  // namespace

std::vector<Fault> arithmetic_faults() {
  constexpr uint32_t flushes = ISOBIT_BOUND_FLUSHES_SUBNORMALS;
  // Of up to 2^16 terms, each passes through 17 roundings, and the output through one more.
  constexpr uint32_t pairwise_limit = 18;
  return {
      {"sound", "*", [](Launch& launch) { launch.good(); }},
      half_hardware("half", {sizeof(isobit_bound), flushes, ISOBIT_F16, pairwise_limit}),
      half_hardware("half_undeclared", {}),
      half_hardware("half_claiming_f32",
                    {sizeof(isobit_bound), flushes, ISOBIT_F32, pairwise_limit}),
      half_hardware("half_claiming_subnormals",
                    {sizeof(isobit_bound), 0, ISOBIT_F16, pairwise_limit}),
      half_hardware("half_claiming_0_ulp", {sizeof(isobit_bound), flushes, ISOBIT_F16, 0}),
      half_hardware("half_claiming_nonsense", {sizeof(isobit_bound), flushes, ISOBIT_BOOL, 0}),
      {.name = "flushing_declared",
       .where = "@(add|mul)/f32/fast",
       .launch =
           [](Launch& launch) {
             const auto flushed = [](double value) {
               return std::fabs(value) < 0x1p-126 ? 0 : value;
             };
             launch.map([&](double a, double b) {
               return flushed(launch.plan.op == "add" ? flushed(a) + flushed(b)
                                                      : flushed(a) * flushed(b));
             });
           },
       // One unit for what is flushed, and one for the rounding of the right value.
       .declares = {sizeof(isobit_bound), flushes, ISOBIT_F32, 2}},
      {"f32_accumulation", "@(sum|matmul)/*/exact", [](Launch& launch) { launch.sum(in_f32); }},
      {"f64_accumulation", "@(sum|matmul)/*/exact", [](Launch& launch) { launch.sum(in_f64); }},
      // Kahan and Babuska's sum, which is as good as twice the precision.
      {"compensated_f64", "sum/f64/exact",
       [](Launch& launch) {
         launch.sum([](std::span<const double> terms) {
           double total = 0;
           double lost = 0;
           for (const double term : terms) {
             const double before = std::exchange(total, total + term);
             lost += std::fabs(before) >= std::fabs(term) ? before - total + term
                                                          : term - total + before;
           }
           return total + lost;
         });
       }},
      {"rounded_prefixes", "cumsum/f32/*",
       [](Launch& launch) {
         const int64_t length = launch.plan.output.shape[launch.plan.output.rank - 1];
         float total = 0;
         for (int64_t index = 0; index < launch.output().size(); ++index) {
           total =
               (index % length == 0 ? 0 : total) + static_cast<float>(launch.input(0).get(index));
           launch.output().set(index, total);
         }
       }},
      // More accurate than the recipe, and so not its bits.
      {"softmax_in_f64", "softmax/f32/*",
       [](Launch& launch) {
         const int64_t length = launch.plan.output.shape[launch.plan.output.rank - 1];
         for (int64_t index = 0; index < launch.output().size(); ++index) {
           double total = 0;
           for (int64_t at = 0; at < length; ++at)
             total += std::exp(launch.input(0).get(index / length * length + at));
           launch.output().set(index, std::exp(launch.input(0).get(index)) / total);
         }
       }},
      {"tf32_inputs", "matmul/f32/fast",
       [](Launch& launch) {
         launch.sum(in_f32, [](double value) {
           return FloatFormat{11, 127, 19}.decode(FloatFormat{11, 127, 19}.nearest(value));
         });
       }},
      {"sum_by_thread", "sum/*/exact",
       [](Launch& launch) { launch.plan.threads == 8 ? sum_by_thread(launch) : launch.good(); }},
      {"fast_sum_by_thread", "sum/*/fast", sum_by_thread},
      {"fast_sum_by_chunk", "sum/*/fast",
       [](Launch& launch) { sum_in_pieces(launch, [&](size_t) { return launch.plan.chunk; }); }},
      {"fast_sum_by_run", "sum/*/fast",
       [](Launch& launch) {
         sum_in_pieces(launch, [&](size_t) { return 16 + launch.plan.launches; });
       }},
      {"inexact_for_three_rows", "matmul/*/exact",
       [](Launch& launch) {
         launch.plan.output.shape[0] == 3 ? launch.sum(in_f64) : launch.good();
       }},
      {"lost_last_term", "sum/*/fast",
       [](Launch& launch) {
         launch.sum([](std::span<const double> terms) {
           return in_f32(terms.first(terms.size() / 4 * 4));
         });
       }},
      {"double_rounding", "cast/f64/*",
       [](Launch& launch) {
         if (launch.output().width() > 2) return launch.good();
         launch.map([](double x, double) { return rounded(ISOBIT_F32, x); });
       }},
      {"truncating_bf16", "cast/f32/*",
       [](Launch& launch) {
         if (launch.plan.output.dtype != ISOBIT_BF16) return launch.good();
         cast_with(launch, [](FloatFormat format, double x) { return format.encode(x); });
       }},
      {"ties_away_from_zero", "cast/f32/*",
       [](Launch& launch) {
         if (launch.output().width() > 2) return launch.good();
         cast_with(launch,
                   [](FloatFormat format, double x) { return format.nearest(x * (1 + 0x1p-40)); });
       }},
      {"bf16_chain_in_f32", "add/bf16/*", keep_chain_in_f32},
      {"bf16_through_f32", "@(add|mul)/bf16/*",
       [](Launch& launch) {
         launch.map([&](float a, float b) { return launch.plan.op == "add" ? a + b : a * b; });
       }},
      {"flushed_subnormals", "*/f32/*",
       [](Launch& launch) {
         change_bits(launch, [](FloatFormat format, uint64_t bits) {
           return format.is_subnormal(bits) ? bits & format.sign() : bits;
         });
       }},
      {"lost_nan", "matmul/*",
       [](Launch& launch) {
         if (!launch.plan.relu) return launch.good();
         change_bits(launch, [](FloatFormat format, uint64_t bits) {
           return format.is_nan(bits) ? 0 : bits;
         });
       }},
      {"negative_nan", "mul/*",
       [](Launch& launch) {
         change_bits(launch, [](FloatFormat format, uint64_t bits) {
           return format.is_nan(bits) ? bits | format.sign() : bits;
         });
       }},
      // As accurate, but not the recipe: the same points, by way of their polar form.
      {"normal_from_libm", "random_normal/f32/*",
       [](Launch& launch) {
         launch.good();
         const Elements output = launch.output();
         for (int64_t index = 0; index + 1 < output.size(); index += 2) {
           const auto radius =
               static_cast<float>(std::hypot(output.get(index), output.get(index + 1)));
           const double angle = std::atan2(output.get(index + 1), output.get(index));
           output.set(index, radius * std::cos(angle));
           output.set(index + 1, radius * std::sin(angle));
         }
       }},
      {"random_in_memory_order", "random_uniform/*",
       [](Launch& launch) {
         launch.good();
         const Elements output = launch.output();
         std::vector<uint64_t> stream;
         std::vector<std::byte*> places;
         for (int64_t index = 0; index < output.size(); ++index) {
           stream.push_back(output.bits(index));
           places.push_back(output.address(index));
         }
         std::ranges::sort(places);
         for (size_t index = 0; index < places.size(); ++index)
           std::memcpy(places[index], &stream[index], output.width());
       }},
      {"wrong_zero", "sum/*",
       [](Launch& launch) {
         launch.sum([](std::span<const double> terms) {
           return std::accumulate(terms.begin(), terms.end(), -0.0);
         });
       }},
      {"saturating_overflow", "add/f16/*",
       [](Launch& launch) {
         change_bits(launch, [](FloatFormat format, uint64_t bits) {
           return (bits & ~format.sign()) == format.infinity() ? bits - 1 : bits;
         });
       }},
  };
}

}  // namespace isobit::broken
