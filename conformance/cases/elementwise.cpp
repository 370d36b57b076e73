#include "conformance/cases/families.hpp"

namespace isobit::conformance {
namespace {

const Shape sample_shape{21, 53};

// The cases that vary the shape and the layout. make(label, shape) adds one.
template <class Make>
void add_shapes(CaseList& list, Make make) {
  make("scalar", {});
  make("empty", {3, 0, 2});
  make("short", {37});
  list.add_placements("rank-8", [&](const std::string& label) -> Case& {
    return make(label, {2, 3, 1, 5, 2, 3, 7, 9});
  });
  make("threads", {split_elements}).property = Property::threads;
}

}  // namespace

void add_binary_cases(CaseList& list) {
  const Dtype dtype = list.dtype();
  const auto add = [&](const std::string& label, const Shape& a, Fill a_fill, const Shape& b,
                       Fill b_fill) -> Case& {
    Case& added = list.add(label, {{dtype, a, a_fill}, {dtype, b, b_fill}});
    added.suits_fast = true;
    return added;
  };
  const Shape run{9001};
  add("edges", {edge_count, 1}, Fill::edges, {edge_count}, Fill::edges);
  add("bits", run, Fill::bits, run, Fill::bits);
  add("bell", run, Fill::bell, run, Fill::bell);
  add("ties", run, Fill::halfway, run, Fill::halfway);
  add("cancelling", run, Fill::integers, run, Fill::integers);
  add("subnormal", run, Fill::subnormal, run, Fill::subnormal);
  add("subnormal-and-bell", run, Fill::subnormal, run, Fill::bell);
  add("underflow", run, Fill::tiny, run, Fill::tiny);
  add("overflow", run, Fill::huge, run, list.op() == "add" ? Fill::huge : Fill::bell);
  add("broadcast", {5, 1, 67}, Fill::bell, {31, 1}, Fill::bell);
  add("broadcast-scalar", {}, Fill::bell, run, Fill::bell);
  add_shapes(list, [&](const std::string& label, const Shape& shape) -> Case& {
    return add(label, shape, Fill::bell, shape, Fill::wide);
  });
  list.add_properties([&](const std::string& label, const Pattern& pattern) -> Case& {
    const Fill a = pattern.terms == Fill::subnormal ? Fill::subnormal : Fill::halfway;
    Case& added = add(label, sample_shape, a, sample_shape, list.op() == "add" ? a : Fill::bell);
    added.batched_inputs = 2;
    return added;
  });
  add("in-place", run, Fill::bell, run, Fill::bell).property = Property::in_place;
  add("chain", run, Fill::bell, run, Fill::bell).property = Property::chain;
  if (dtype == ISOBIT_BF16) {
    Case& added =
        add("integer-arithmetic", {edge_count, 1}, Fill::edges, {edge_count}, Fill::edges);
    added.property = Property::integer_arithmetic;
    added.suits_fast = false;
  }
  list.add_sweeps("", dtype);
  list.add_random([&](const std::string& label, Random& random) -> Case& {
    const Shape shape = random_shape(random, 5, 20000);
    const Shape a = random_broadcast(random, shape);
    return add(label, a, Fill::wide, random_broadcast(random, shape), Fill::bell);
  });
}

void add_float_cast_cases(CaseList& list) {
  const auto add = [&](const std::string& label, const Shape& shape, Fill fill,
                       Dtype target) -> Case& {
    Case& added = list.add(label, {{list.dtype(), shape, fill}});
    added.out_dtype = target;
    added.suits_fast = true;
    return added;
  };
  for (const Dtype target : list.out_dtypes()) {
    if (!find_format(target)) continue;
    const std::string to = "to-" + dtype_name(target);
    add(to + "-edges", {edge_count * 200}, Fill::edges, target);
    add(to + "-bits", {20011}, Fill::bits, target);
    add(to + "-ties", {20011}, Fill::halfway, target);
    add(to + "-subnormal", {1001}, Fill::subnormal, target);
  }
  const Dtype narrow = list.dtype() == ISOBIT_BF16 ? ISOBIT_F16 : ISOBIT_BF16;
  add_shapes(list, [&](const std::string& label, const Shape& shape) -> Case& {
    return add(label, shape, Fill::halfway, narrow);
  });
  list.add_properties([&](const std::string& label, const Pattern& pattern) -> Case& {
    return pattern.terms == Fill::subnormal ? add(label, sample_shape, Fill::subnormal, ISOBIT_F64)
                                            : add(label, sample_shape, Fill::halfway, narrow);
  });
  add("in-place", sample_shape, Fill::bits, list.dtype()).property = Property::in_place;
}

void add_copy_cases(CaseList& list) {
  add_shapes(list, [&](const std::string& label, const Shape& shape) -> Case& {
    Case& added = list.add(label, {{list.dtype(), shape, Fill::bits}});
    added.suits_fast = label == "short";
    return added;
  });
  list.add_properties([&](const std::string& label, const Pattern&) -> Case& {
    return list.add(label, {{list.dtype(), sample_shape, Fill::bits}});
  });
  list.add("in-place", {{list.dtype(), sample_shape, Fill::bits}}).property = Property::in_place;
  list.add_sweeps("", list.dtype());
}

}  // namespace isobit::conformance
