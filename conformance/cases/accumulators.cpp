#include "conformance/cases/accumulators.hpp"

#include "conformance/numbers.hpp"
#include "conformance/oracle/accumulators.hpp"

namespace isobit::conformance {
namespace {

constexpr std::pair<const char*, int64_t> widths[] = {{"narrow", narrow_words},
                                                      {"wide", wide_words}};

mpz_class random_runs(Random& random, int64_t lowest, int64_t highest) {
  mpz_class sum = random.next() >> 32;
  sum <<= random.between(lowest, highest);
  for (int64_t run = random.between(0, 3); run > 0; --run) {
    const mpz_class power = mpz_class(1) << random.between(lowest, highest);
    sum += random.one_in(2) ? power : mpz_class(-power);
  }
  return sum;
}

// Above a random value of the dtype, and often one at an end of its range.
mpz_class random_tie(Random& random, Dtype dtype, const Floats& floats, const Partial& partial) {
  const uint64_t highest = describe(dtype).highest;
  uint64_t bits = random.next() % (highest + 1);
  if (random.one_in(8)) bits = random.one_in(2) ? bits % 2 : highest - bits % 2;
  if (dtype == ISOBIT_F64 && partial.words == narrow_words)
    bits = bits % (uint64_t{400} << 52) + (uint64_t{823} << 52);
  const auto value = [&](uint64_t at) { return partial.scaled(floats.decode(at)); };
  const uint64_t below = std::min(bits, highest - 1);
  return value(bits) + (value(below + 1) - value(below)) / 2;
}

}  // namespace

Array make_accumulators(const InputSpec& spec, const Call& call, Random& random) {
  Array array(ISOBIT_U64, spec.shape);
  const int64_t words = spec.shape.back();
  const auto floats =
      spec.fill == Fill::halfway ? std::optional<Floats>(call.out_dtype) : std::nullopt;
  for (int64_t index = 0; index < array.size() / words; ++index) {
    Partial partial(words);
    const int64_t point = partial.point();
    const int64_t count_bits = random.between(1, 40);
    partial.count = 1 + (random.next() >> (64 - count_bits));
    if (floats) {
      partial.sum = random_tie(random, call.out_dtype, *floats, partial);
      if (call.flag("mean")) partial.sum *= partial.count;
      partial.sum += random.between(-1, 1);
    } else if (spec.fill == Fill::specials) {
      partial.sum = random_runs(random, 0, 2 * point - 1);
      if (random.one_in(8))
        partial.sum = random.one_in(2) ? 0 : mpz_class(mpz_class(1) << (2 * point - 1));
      if (random.one_in(8)) partial.flags = random.between(1, 3);
      if (random.one_in(4)) partial.count = random.one_in(2) ? 0 : most_counted;
    } else {
      const bool is_whole = spec.fill == Fill::integers || spec.fill == Fill::bits;
      partial.sum = random_runs(random, is_whole ? point : point - 150, point + 70);
    }
    if (random.one_in(2)) partial.sum = -partial.sum;
    partial.write(array, index);
    if (spec.fill == Fill::bits && index % 7 == 5) {
      const int64_t word = index / 7 % 3 == 2 ? random.between(2, words / 2) : index / 7 % 3;
      array.set_bits(index * words + word, word == 0 ? 4 : most_counted + 1);
    }
  }
  return array;
}

void add_partial_sum_cases(CaseList& list) {
  const auto add = [&](const std::string& label, const Pattern& pattern, const Shape& shape,
                       const Shape& axes) -> Case& {
    Case& added =
        list.add(label, {{list.dtype(), shape, pattern.terms, axes.empty() ? 0 : axes[0]}},
                 {{"axis", axes}});
    added.out_dtype = ISOBIT_U64;
    return added;
  };
  for (const Pattern& pattern : list.own_patterns()) add(pattern.name, pattern, {13, 37}, {-1});
  const Pattern limits{"limits", Fill::limits, Fill::limits, false};
  add("each-limit", limits, {312}, {});
  add("wide-layout", limits, {52, 6}, {1}).attributes.emplace_back("wide", true);
  if (!list.is_main_dtype()) return;
  add("no-terms", bell, {9, 0}, {1});
  add("no-outputs", bell, {0, 9}, {1});
  add("keepdims", bell, {4, 5, 6, 7}, {-1, 1}).attributes.emplace_back("keepdims", true);
  add("all-axes", bell, {2, 3, 2, 3, 2, 3, 2, 3}, {}).attributes.clear();
  add("scalar", bell, {}, {});
  list.add_placements("three-axes", [&](const std::string& label) -> Case& {
    return add(label, bell, {9, 5, 17, 2, 7}, {2, 0, 4});
  });
  if (list.dtype() != ISOBIT_F32 && !list.is_thorough()) return;
  add("threads", cancelling, {split_elements}, {0}).property = Property::threads;
  list.add_properties([&](const std::string& label, const Pattern& pattern) -> Case& {
    return add(label, pattern, {21, 30}, {1});
  });
  list.add_random([&](const std::string& label, Random& random) -> Case& {
    const Shape shape = random_shape(random, 5, 3000);
    Shape axes;
    for (int64_t axis = 0; axis < std::ssize(shape); ++axis) {
      if (random.one_in(2)) axes.push_back(axis);
    }
    return add(label, random_pattern(random), shape, axes);
  });
}

void add_partial_matmul_cases(CaseList& list) {
  const Dtype dtype = list.dtype();
  const auto add = [&](const std::string& label, const Pattern& pattern, const Shape& a,
                       const Shape& b, const Attributes& attributes = {}) -> Case& {
    Case& added = list.add(
        label, {{dtype, a, pattern.terms, -1}, {dtype, b, pattern.factors, b.size() > 1 ? -2 : -1}},
        attributes);
    added.out_dtype = ISOBIT_U64;
    return added;
  };
  const auto with_bias = [&](Case& added, Dtype bias, const Shape& shape) -> Case& {
    added.inputs.push_back({bias, shape, Fill::any_limit});
    return added;
  };
  for (const Pattern& pattern : list.own_patterns()) add(pattern.name, pattern, {5, 19}, {19, 7});
  const Pattern limits{"limits", Fill::any_limit, Fill::any_limit, false};
  add("outer-limits", limits, {23, 1}, {1, 19});
  add("wide-layout", limits, {5, 2}, {2, 7}, {{"wide", true}});
  with_bias(add("bias", bell, {5, 9}, {9, 7}), dtype, {7});
  with_bias(add("wider-bias", bell, {5, 9}, {9, 7}), dtype == ISOBIT_I8 ? ISOBIT_I32 : ISOBIT_F64,
            {5, 1});
  if (!list.is_main_dtype()) return;
  with_bias(add("no-terms", bell, {5, 0}, {0, 7}), dtype, {5, 7});
  with_bias(add("long-vectors", cancelling, {3001}, {3001}), dtype, {});
  with_bias(add("vector-matrices", bell, {9}, {3, 9, 7}), dtype, {3, 1});
  with_bias(add("matrices-vector", bell, {3, 5, 9}, {9}), dtype, {5});
  add("no-outputs", bell, {0, 9}, {9, 7});
  add("transposes", bell, {9, 5}, {7, 9}, {{"transpose_a", true}, {"transpose_b", true}});
  list.add_placements("batches", [&](const std::string& label) -> Case& {
    return with_bias(add(label, bell, {2, 1, 5, 9}, {3, 9, 4}), dtype, {3, 1, 4});
  });
  if (dtype != ISOBIT_F32 && !list.is_thorough()) return;
  add("threads", cancelling, {2, 25003}, {25003, 3}).property = Property::threads;
  list.add_properties([&](const std::string& label, const Pattern& pattern) -> Case& {
    return add(label, pattern, {21, 10}, {10, 3});
  });
}

void add_merge_cases(CaseList& list) {
  const auto along = [&](const std::string& label, Fill fill, const Shape& shape,
                         const Shape& axes) -> Case& {
    return list.add(label, {{ISOBIT_U64, shape, fill}}, {{"axis", axes}});
  };
  for (const auto& [width, words] : widths) {
    for (const auto& [name, fill] :
         {std::pair{"-runs", Fill::runs}, {"-specials", Fill::specials}}) {
      const std::string label = std::string(width) + name;
      list.add(label + "-pairs",
               {{ISOBIT_U64, {67, words}, fill}, {ISOBIT_U64, {67, words}, fill}});
      along(label + "-columns", fill, {5, 33, words}, {0});
      along(label + "-long", fill, {2, 1031, words}, {-1});
    }
    along(width + std::string("-malformed"), Fill::bits, {3, 41, words}, {0}).property =
        Property::refusals;
  }
  list.add("alone", {{ISOBIT_U64, {narrow_words}, Fill::runs}});
  along("no-terms", Fill::runs, {0, 3, narrow_words}, {0});
  along("no-outputs", Fill::runs, {3, 0, narrow_words}, {0});
  along("threads", Fill::runs, {12007, narrow_words}, {0}).property = Property::threads;
  list.add_placements("two-axes-and-b", [&](const std::string& label) -> Case& {
    Case& added = along(label, Fill::runs, {23, 2, 29, 3, narrow_words}, {2, 0});
    added.inputs.push_back({ISOBIT_U64, {2, 3, narrow_words}, Fill::runs});
    return added;
  });
  list.add_properties([&](const std::string& label, const Pattern&) -> Case& {
    return along(label, Fill::runs, {21, 3, narrow_words}, {1});
  });
}

void add_rounding_cases(CaseList& list) {
  const auto add = [&](const std::string& label, Fill fill, const Shape& shape, Dtype target,
                       const Attributes& attributes = {}) -> Case& {
    Case& added = list.add(label, {{ISOBIT_U64, shape, fill}}, attributes);
    added.out_dtype = target;
    return added;
  };
  for (const auto& [width, words] : widths) {
    for (const Dtype target : list.out_dtypes()) {
      const std::string label = width + ("-to-" + dtype_name(target));
      const Shape shape{151, words};
      if (!is_float(target)) {
        add(label, Fill::integers, shape, target, {{"relu", target == ISOBIT_I16}});
        continue;
      }
      add(label + "-ties", Fill::halfway, shape, target);
      add(label + "-mean-ties", Fill::halfway, shape, target, {{"mean", true}});
      add(label + "-specials", Fill::specials, shape, target);
      add(label + "-mean-relu", Fill::specials, shape, target, {{"mean", true}, {"relu", true}});
    }
    for (const Dtype target : {ISOBIT_F32, ISOBIT_I64}) {
      add(width + ("-malformed-to-" + dtype_name(target)), Fill::bits, {3, 41, words}, target)
          .property = Property::refusals;
    }
  }
  add("scalar", Fill::runs, {narrow_words}, ISOBIT_F64);
  add("no-outputs", Fill::runs, {0, narrow_words}, ISOBIT_F64);
  add("threads", Fill::runs, {12007, narrow_words}, ISOBIT_F32).property = Property::threads;
  list.add_placements("three-axes", [&](const std::string& label) -> Case& {
    return add(label, Fill::runs, {5, 3, 7, narrow_words}, ISOBIT_F32);
  });
  list.add_properties([&](const std::string& label, const Pattern&) -> Case& {
    return add(label, Fill::halfway, {21, 3, narrow_words}, ISOBIT_F32, {{"mean", true}});
  });
}

}  // namespace isobit::conformance
