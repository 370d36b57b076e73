#include "conformance/cases/families.hpp"

namespace isobit::conformance {
namespace {

// The pattern's lines run along the channels. With groups, only those of w stay whole.
Case& add_conv2d(CaseList& list, const std::string& label, const Pattern& pattern, const Shape& x,
                 const Shape& w, Attributes attributes = {}) {
  Case& added =
      list.add(label, {{list.dtype(), x, pattern.factors, 1}, {list.dtype(), w, pattern.terms, 1}},
               std::move(attributes));
  added.suits_fast = is_short_float(list.dtype()) && pattern.suits_fast && element_count(x) > 0;
  return added;
}

Case& with_bias(Case& convolution) {
  convolution.inputs.push_back(
      {convolution.dtype() == ISOBIT_I8 ? ISOBIT_I32 : convolution.out_dtype,
       {convolution.inputs[1].shape[0]},
       Fill::bell});
  return convolution;
}

Case& add_random_conv2d(CaseList& list, const std::string& label, Random& random) {
  const auto pair = [&](int64_t least, int64_t most) {
    return Shape{random.between(least, most), random.between(least, most)};
  };
  const int64_t groups = random.between(1, 3);
  const Shape channels = pair(1, 9);
  const Shape taps = pair(1, 4);
  const Shape dilation = pair(1, 3);
  const Shape slack = pair(1, 12);
  const Shape x{random.between(1, 3), groups * channels[0], (taps[0] - 1) * dilation[0] + slack[0],
                (taps[1] - 1) * dilation[1] + slack[1]};
  const Shape padding{random.between(0, 3), random.between(0, 3), random.between(0, 3),
                      random.between(0, 3)};
  const Shape stride = pair(1, 3);
  Case& convolution = add_conv2d(
      list, label, random_pattern(random), x, {groups * channels[1], channels[0], taps[0], taps[1]},
      {{"stride", stride}, {"padding", padding}, {"dilation", dilation}, {"groups", groups}});
  return random.one_in(2) ? with_bias(convolution) : convolution;
}

}  // namespace

void add_conv2d_cases(CaseList& list) {
  const bool is_tuned = is_short_float(list.dtype());
  for (const Pattern& pattern : list.own_patterns()) {
    const std::string name = pattern.name;
    add_conv2d(list, name + "-3x3", pattern, {2, 7, is_tuned ? 9 : 3, 11}, {10, 7, 3, 3},
               {{"padding", 1}});
    add_conv2d(list, name + "-1x1", pattern, {1, 40, 5, 7}, {9, 40, 1, 1});
  }
  for (const Dtype target : list.other_outputs()) {
    Case& convolution =
        add_conv2d(list, "to-" + dtype_name(target), bell, {1, 8, 8, 8}, {8, 8, 3, 3});
    convolution.out_dtype = target;
    convolution.suits_fast = convolution.suits_fast && is_short_float(target);
    with_bias(convolution);
  }
  if (!is_tuned && !list.is_main_dtype()) return;
  with_bias(add_conv2d(list, "7x7-stride-2", bell, {2, 3, 23, 21}, {8, 3, 7, 7},
                       {{"stride", 2}, {"padding", 3}}));
  add_conv2d(list, "uneven", bell, {1, 4, 13, 17}, {6, 4, 2, 3},
             {{"stride", {3, 2}}, {"padding", {0, 1, 2, 5}}, {"dilation", {2, 3}}});
  with_bias(add_conv2d(list, "groups", bell, {3, 12, 8, 7}, {15, 4, 3, 2},
                       {{"groups", 3}, {"padding", {1, 0}}}));
  with_bias(add_conv2d(list, "depthwise", bell, {2, 9, 12, 13}, {9, 1, 3, 3},
                       {{"groups", 9}, {"padding", 1}}));
  add_conv2d(list, "deep", bell, {1, 70, 6, 6}, {7, 70, 3, 3});
  add_conv2d(list, "one-output", cancelling, {1, 300, 5, 5}, {1, 300, 5, 5});
  add_conv2d(list, "stride-past-image", bell, {1, 2, 3, 3}, {5, 2, 2, 2},
             {{"stride", 5}, {"padding", 5}});
  add_conv2d(list, "padding-times-infinity", {"", Fill::edges, Fill::bell, false}, {1, 1, 3, 3},
             {edge_count, 1, 1, 1}, {{"padding", 1}});
  with_bias(add_conv2d(list, "only-padding", bell, {1, 2, 0, 0}, {5, 2, 2, 2}, {{"padding", 2}}));
  with_bias(add_conv2d(list, "no-channels", bell, {2, 0, 4, 4}, {3, 0, 3, 3}));
  add_conv2d(list, "no-images", bell, {0, 2, 4, 4}, {3, 2, 3, 3});
  list.add_placements("bell", [&](const std::string& label) -> Case& {
    return with_bias(add_conv2d(list, label, bell, {2, 6, 9, 8}, {12, 3, 3, 2},
                                {{"groups", 2}, {"padding", 1}}));
  });
  add_conv2d(list, "threads", bell, {is_tuned ? 8 : 1, 2, 30, 31}, {19, 2, 3, 3}, {{"padding", 1}})
      .property = Property::threads;
  list.add_properties([&](const std::string& label, const Pattern& pattern) -> Case& {
    return add_conv2d(list, label, pattern, {17, 9, 4, 5}, {6, 9, 3, 2}, {{"stride", {1, 2}}});
  });
  list.add_random([&](const std::string& label, Random& random) -> Case& {
    return add_random_conv2d(list, label, random);
  });
}

}  // namespace isobit::conformance
