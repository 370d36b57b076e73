#include "conformance/cases/families.hpp"

namespace isobit::conformance {
namespace {

Case& add(CaseList& list, const std::string& label, const Pattern& pattern, const Shape& a,
          const Shape& b) {
  Case& added = list.add(label, {{list.dtype(), a, pattern.terms, -1},
                                 {list.dtype(), b, pattern.factors, b.size() == 1 ? -1 : -2}});
  // Long sums of both signs have a bound that zero meets.
  added.suits_fast = is_short_float(list.dtype()) && pattern.suits_fast &&
                     element_count(a) * element_count(b) > 0 &&
                     (a.back() < 1000 || pattern.terms == Fill::positive);
  return added;
}

Case& transpose(Case& product, size_t input) {
  InputSpec& spec = product.inputs[input];
  std::swap(spec.shape.back(), spec.shape[spec.shape.size() - 2]);
  spec.axis = -3 - spec.axis;
  product.attributes.emplace_back(input == 0 ? "transpose_a" : "transpose_b", true);
  return product;
}

Case& with_bias(Case& product, const Shape& shape, Fill fill = Fill::bell) {
  product.inputs.push_back(
      {product.dtype() == ISOBIT_I8 ? ISOBIT_I32 : product.out_dtype, shape, fill});
  return product;
}

Case& add_random(CaseList& list, const std::string& label, Random& random) {
  const Shape batch = random_shape(random, 2, 6);
  Shape a = random_broadcast(random, batch);
  Shape b = batch;
  if (random.one_in(2)) std::swap(a, b);
  const Shape sizes{random.between(1, 40), random.between(1, 300), random.between(1, 40)};
  a.insert(a.end(), {sizes[0], sizes[1]});
  b.insert(b.end(), {sizes[1], sizes[2]});
  Case& product = add(list, label, random_pattern(random), a, b);
  for (const size_t input : {0, 1}) {
    if (random.one_in(2)) transpose(product, input);
  }
  if (random.one_in(2)) with_bias(product, random_broadcast(random, {sizes[0], sizes[2]}));
  return product;
}

void add_narrowing_cases(CaseList& list) {
  const auto layer = [&](const std::string& label, Dtype target, int64_t shift,
                         bool saturate) -> Case& {
    Case& product = add(list, label, {"", Fill::bell, Fill::near_one}, {19, 30}, {30, 23});
    product.out_dtype = target;
    product.attributes = {{"shift", shift}, {"saturate", saturate}};
    return product;
  };
  for (const int64_t shift : {0, 1, 2, 5}) {
    const std::string name = "shift-" + std::to_string(shift);
    layer(name, ISOBIT_I8, shift, false);
    layer(name + "-saturate", ISOBIT_I8, shift, true);
    layer(name + "-relu", ISOBIT_U8, shift, shift < 2).attributes.emplace_back("relu", true);
  }
  for (const Dtype target : {ISOBIT_I16, ISOBIT_U32, ISOBIT_I64, ISOBIT_U64})
    with_bias(layer("saturate-to-" + dtype_name(target), target, 3, true), {23}, Fill::any_limit);
  with_bias(layer("bias-wraps", ISOBIT_I64, 0, false), {19, 23}, Fill::any_limit);
  with_bias(layer("shift-31", ISOBIT_I8, 31, false), {19, 23}, Fill::any_limit);
  // Every element is -128.
  Case& overflowing =
      add(list, "sum-wraps", {"", Fill::counting, Fill::counting}, {140000}, {140000});
  overflowing.out_dtype = ISOBIT_I64;
  for (InputSpec& input : overflowing.inputs) {
    input.first = int64_t{0x80} << 32;
    input.shift = 32;
  }
}

}  // namespace

void add_matmul_cases(CaseList& list) {
  const bool is_tuned = is_short_float(list.dtype());
  for (const Pattern& pattern : list.own_patterns()) {
    const std::string name = pattern.name;
    add(list, name, pattern, {is_tuned ? 37 : 11, 67}, {67, is_tuned ? 45 : 21});
    add(list, name + "-deep", pattern, {is_tuned ? 13 : 3, 777}, {777, is_tuned ? 19 : 9});
    add(list, name + "-thin", pattern, {50, 130}, {130, 2});
  }
  for (const Dtype target : list.other_outputs()) {
    for (const Pattern& pattern : {bell, cancelling}) {
      Case& product =
          add(list, pattern.name + ("-to-" + dtype_name(target)), pattern, {21, 50}, {50, 33});
      product.out_dtype = target;
      product.suits_fast = product.suits_fast && is_short_float(target);
      with_bias(product, {33});
    }
  }
  if (list.dtype() == ISOBIT_I8) add_narrowing_cases(list);
  if (list.dtype() == ISOBIT_F8E4M3) {
    add(list, "relu-before-overflow", {"", Fill::wide, Fill::wide}, {15, 4}, {4, 17})
        .attributes.emplace_back("relu", true);
  }
  if (!is_tuned && !list.is_main_dtype()) return;
  add(list, "vector-vector", positive, {20001}, {20001});
  add(list, "vector-vector-ties", ties, {20001}, {20001});
  add(list, "vector-matrix", bell, {300}, {2, 300, 41});
  with_bias(add(list, "matrix-vector", bell, {3, 41, 300}, {300}), {41});
  add(list, "outer", bell, {33, 1}, {1, 35});
  with_bias(add(list, "no-terms", bell, {6, 0}, {0, 7}), {7}, Fill::edges);
  add(list, "no-outputs", bell, {0, 5}, {5, 7});
  add(list, "batched", bell, {2, 1, 17, 29}, {3, 29, 19});
  with_bias(add(list, "batched-one-b", bell, {2, 3, 17, 29}, {29, 19}), {3, 1, 19});
  transpose(add(list, "transpose-a", ties, {35, 70}, {70, 21}), 0);
  transpose(add(list, "transpose-b", bell, {35, 70}, {70, 21}), 1);
  transpose(transpose(add(list, "transpose-both", bell, {2, 35, 300}, {2, 300, 21}), 0), 1);
  with_bias(add(list, "bias-breaks-ties", ties, {30, 16}, {16, 30}), {30, 30}, Fill::subnormal);
  with_bias(add(list, "bias-specials", bell, {44, 9}, {9, edge_count}), {edge_count}, Fill::edges)
      .suits_fast = false;
  with_bias(add(list, "relu", bell, {33, 20}, {20, 35}), {33, 1})
      .attributes.emplace_back("relu", true);
  for (const Pattern& pattern : list.own_patterns()) {
    if (pattern.suits_fast) continue;
    add(list, std::string("relu-") + pattern.name, pattern, {15, 20}, {20, 17})
        .attributes.emplace_back("relu", true);
  }
  for (const Pattern& pattern : {bell, ties}) {
    list.add_placements(pattern.name, [&](const std::string& label) -> Case& {
      return with_bias(add(list, label, pattern, {2, 25, 40}, {2, 40, 27}), {27},
                       pattern.suits_fast ? Fill::bell : Fill::zeros);
    });
  }
  add(list, "threads", bell, {is_tuned ? 530 : 53, 19}, {19, 270}).property = Property::threads;
  add(list, "threads-deep", cancelling, {8, 6, 1300}, {8, 1300, 7}).property = Property::threads;
  list.add_properties([&](const std::string& label, const Pattern& pattern) -> Case& {
    return add(list, label, pattern, {21, 70}, {70, 19});
  });
  list.add_random([&](const std::string& label, Random& random) -> Case& {
    return add_random(list, label, random);
  });
}

}  // namespace isobit::conformance
