#include "conformance/cases/families.hpp"

namespace isobit::conformance {

void add_reduction_cases(CaseList& list) {
  const bool adds = list.op() == "sum" || list.op() == "mean";
  // These have kernels of their own, and a bound in fast mode.
  const bool is_tuned = adds && is_short_float(list.dtype());
  // The lines of the pattern run along the first of `axes`.
  const auto add = [&](const std::string& label, const Pattern& pattern, const Shape& shape,
                       const Shape& axes) -> Case& {
    Case& added =
        list.add(label, {{list.dtype(), shape, pattern.terms, axes.empty() ? 0 : axes[0]}},
                 {{"axis", axes}});
    int64_t terms = 1;
    for (const int64_t axis : axes) terms *= shape[axis < 0 ? axis + std::ssize(shape) : axis];
    // Long sums of both signs have a bound that zero meets.
    added.suits_fast = is_tuned && pattern.suits_fast &&
                       element_count(shape) / std::max<int64_t>(terms, 1) >= 8 && terms > 0 &&
                       terms < 1000;
    return added;
  };
  const bool is_main = is_tuned || list.is_main_dtype();
  for (const Pattern& pattern : list.own_patterns()) {
    const std::string name = pattern.name;
    add(name + "-short-rows", pattern, {is_tuned ? 301 : 41, 6}, {-1});
    add(name + "-rows", pattern, {is_tuned ? 23 : 5, 512}, {1});
    if (!is_main) continue;
    add(name + "-columns", pattern, {128, is_tuned ? 77 : 13}, {0});
    add(name + "-long", pattern, {2, is_tuned ? 40002 : 9002}, {1});
  }
  for (const Dtype target : list.other_outputs()) {
    const bool stays_tuned = is_tuned && is_short_float(target);
    for (const Pattern& pattern : {bell, cancelling}) {
      Case& added = add(pattern.name + ("-to-" + dtype_name(target)), pattern,
                        {stays_tuned ? 200 : 21, 37}, {1});
      added.out_dtype = target;
      added.suits_fast = added.suits_fast && stays_tuned;
    }
  }
  list.add("all-axes", {{list.dtype(), {7, 11, 13}, Fill::bell}});
  list.add("scalar", {{list.dtype(), {}, Fill::zeros}});
  if (adds) add("no-terms", bell, {9, 0}, {1});
  if (!is_main) return;
  add("no-axis", bell, {5, 7}, {});
  add("no-outputs", bell, {0, 9}, {1});
  add("keepdims", bell, {4, 5, 6, 7}, {-1, 1}).attributes.emplace_back("keepdims", true);
  add("narrow-columns", cancelling, {30001, 3}, {0});
  list.add_placements("three-axes", [&](const std::string& label) -> Case& {
    return add(label, bell, {9, 5, 33, 4, 7}, {2, 0, 4});
  });
  list.add_placements("ties", [&](const std::string& label) -> Case& {
    return add(label, ties, {19, 1024}, {1});
  });

  add("threads-cancelling", cancelling, {200003}, {0}).property = Property::threads;
  add("threads-columns", ties, {2048, 70}, {0}).property = Property::threads;
  add("threads-rows", bell, {1001, 140}, {1}).property = Property::threads;
  Case& long_sums = add("threads-positive", positive, {3, 50003}, {1});
  long_sums.property = Property::threads;
  long_sums.suits_fast = is_tuned;

  list.add_properties([&](const std::string& label, const Pattern& pattern) -> Case& {
    return add(label, pattern, {21, 300}, {1});
  });
  list.add_random([&](const std::string& label, Random& random) -> Case& {
    const Shape shape = random_shape(random, 5, 30000);
    Shape axes;
    for (int64_t axis = 0; axis < std::ssize(shape); ++axis) {
      if (random.one_in(2)) axes.push_back(random.one_in(2) ? axis : axis - std::ssize(shape));
    }
    return add(label, random_pattern(random), shape, axes);
  });
}

}  // namespace isobit::conformance
