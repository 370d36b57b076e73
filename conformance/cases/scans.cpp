// cumsum and the pools.
#include "conformance/cases/families.hpp"

namespace isobit::conformance {

void add_cumsum_cases(CaseList& list) {
  const auto add = [&](const std::string& label, const Pattern& pattern, const Shape& shape,
                       int64_t axis, bool exclusive = false) -> Case& {
    return list.add(label, {{list.dtype(), shape, pattern.terms, axis}},
                    {{"axis", axis}, {"exclusive", exclusive}});
  };
  for (const Pattern& pattern : list.own_patterns()) {
    add(pattern.name + std::string("-rows"), pattern, {3, 401}, -1);
    add(pattern.name + std::string("-columns"), pattern, {9, 35}, 0, true);
  }
  for (const Dtype target : list.other_outputs())
    add("to-" + dtype_name(target), cancelling, {2, 300}, 1).out_dtype = target;
  if (!list.is_main_dtype()) return;
  const bool is_f32 = list.dtype() == ISOBIT_F32;
  list.add("last-axis", {{list.dtype(), {5, 7}, Fill::bell}});
  add("empty", bell, {4, 0}, 1);
  add("one-term", bell, {9, 1}, 1, true);
  // Long enough for every device to cut a line into segments.
  add("long", cancelling, {is_f32 ? 70001 : 7001}, 0, true);
  add("threads", ties, {2, is_f32 ? split_elements / 2 : 9001}, 1).property = Property::threads;
  add("threads-specials", {"", Fill::specials}, {is_f32 ? split_elements / 3 : 3001, 3}, 0)
      .property = Property::threads;
  list.add_placements("ties", [&](const std::string& label) -> Case& {
    return add(label, ties, {3, 200, 2}, 1);
  });
  list.add_properties([&](const std::string& label, const Pattern& pattern) -> Case& {
    return add(label, pattern, {21, 30}, 1);
  });
  list.add_random([&](const std::string& label, Random& random) -> Case& {
    const Shape shape = random_shape(random, 4, 3000);
    const int64_t axis = random.between(-std::ssize(shape), std::ssize(shape) - 1);
    const bool exclusive = random.one_in(2);
    return add(label, random_pattern(random), shape, axis, exclusive);
  });
}

void add_pool_cases(CaseList& list) {
  const auto add = [&](const std::string& label, const Pattern& pattern, const Shape& shape,
                       Attributes attributes) -> Case& {
    return list.add(label, {{list.dtype(), shape, pattern.terms}}, std::move(attributes));
  };
  const Attributes overlapping{{"kernel", 3}, {"stride", 2}, {"padding", 1}};
  for (const Pattern& pattern : list.own_patterns())
    add(pattern.name + std::string("-3x3"), pattern, {2, 3, 9, 12}, overlapping);
  add("2x2", bell, {1, 5, 7, 10}, {{"kernel", 2}});
  if (!list.is_main_dtype()) return;
  for (const Dtype target : list.other_outputs())
    add("to-" + dtype_name(target), bell, {1, 2, 6, 7}, overlapping).out_dtype = target;
  add("uneven", bell, {1, 4, 13, 17},
      {{"kernel", {2, 5}}, {"stride", {3, 2}}, {"padding", {0, 1, 1, 4}}});
  add("whole-image", cancelling, {2, 5, 14, 15}, {{"kernel", {14, 15}}});
  add("stride-past-image", bell, {1, 2, 3, 3}, {{"kernel", 2}, {"stride", INT32_MAX}});
  add("no-images", bell, {0, 2, 4, 4}, {{"kernel", 2}});
  if (list.op() == "avg_pool2d")
    add("only-padding", bell, {1, 2, 0, 1}, {{"kernel", 2}, {"padding", 3}});
  add("threads", bell, {2, 8, 60, 61}, overlapping).property = Property::threads;
  list.add_placements("bell", [&](const std::string& label) -> Case& {
    return add(label, bell, {2, 3, 9, 8}, {{"kernel", {3, 2}}, {"stride", 1}});
  });
  list.add_properties([&](const std::string& label, const Pattern& pattern) -> Case& {
    return add(label, pattern, {17, 2, 5, 6}, overlapping);
  });
  list.add_random([&](const std::string& label, Random& random) -> Case& {
    const Shape kernel{random.between(1, 4), random.between(1, 4)};
    const Shape stride{random.between(1, 3), random.between(1, 3)};
    const Shape padding{random.between(0, kernel[0] - 1), random.between(0, kernel[1] - 1)};
    const Shape shape{random.between(1, 3), random.between(1, 4), random.between(4, 20),
                      random.between(4, 20)};
    return add(label, random_pattern(random), shape,
               {{"kernel", kernel}, {"stride", stride}, {"padding", padding}});
  });
}

}  // namespace isobit::conformance
