// softmax, layer_norm and batch_norm.
#include "conformance/cases/families.hpp"

namespace isobit::conformance {

void add_normalization_cases(CaseList& list) {
  const bool is_softmax = list.op() == "softmax";
  const bool by_channel = list.op() == "batch_norm";
  const auto add = [&](const std::string& label, const Pattern& pattern, const Shape& shape,
                       Attributes attributes = {}) -> Case& {
    Case& added = list.add(label, {{list.dtype(), shape, pattern.terms}}, std::move(attributes));
    for (size_t input = 1; input < list.input_count(); ++input) {
      added.inputs.push_back({list.dtype(),
                              {by_channel ? shape[1] : shape.back()},
                              input == 4 ? Fill::positive : Fill::bell});
    }
    return added;
  };
  for (const Pattern& pattern : list.own_patterns()) {
    add(pattern.name + std::string("-short"), pattern, {35, 6});
    if (!by_channel) add(pattern.name + std::string("-768"), pattern, {2, 768});
  }
  if (is_softmax) {
    add("first-axis", bell, {19, 3, 11}, {{"axis", 0}});
  } else {
    add("no-epsilon", {"", Fill::subnormal}, {20, 5, 9}, {{"epsilon", 0}});
    add("epsilon", bell, {3, 5, 4, 9}, {{"epsilon", 0.1}});
  }
  if (!list.is_main_dtype()) return;
  if (!is_softmax) add("edge-weights", bell, {3, edge_count}).inputs.back().fill = Fill::edges;
  add("edges", {"", Fill::edges}, {edge_count, 3});
  add("one-element", {"", Fill::edges}, {edge_count, 1});
  add("empty", bell, {0, 4});
  // Past what a warp holds, and past what a group does.
  add("long", cancelling, {2, 1501});
  add("longer", bell, {1, 6500});
  add("threads", bell, {list.dtype() == ISOBIT_F32 ? split_elements / 150 : 41, 150}).property =
      Property::threads;
  list.add_placements("bell", [&](const std::string& label) -> Case& {
    return add(label, bell, {3, 5, 37});
  });
  list.add_properties([&](const std::string& label, const Pattern& pattern) -> Case& {
    return add(label, pattern, {21, 13});
  });
  list.add_random([&](const std::string& label, Random& random) -> Case& {
    Shape shape = random_shape(random, 3, 1000);
    shape.insert(shape.begin(), random.between(1, 3));
    Attributes attributes;
    if (is_softmax) attributes.emplace_back("axis", random.between(-2, 1));
    return add(label, random_pattern(random), shape, attributes);
  });
}

}  // namespace isobit::conformance
