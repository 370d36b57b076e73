// Arithmetic, comparisons and casts on every dtype.
#include "conformance/cases/any_dtype.hpp"
#include "conformance/cases/families.hpp"
#include "conformance/numbers.hpp"

namespace isobit::conformance {
namespace {

// Enough for a whole group of a GPU, and a ragged end.
const Shape run{2311};

// At the quick level, a few sizes of element stand for the others.
bool gets_every_layout(const CaseList& list) {
  const Dtype dtype = list.dtype();
  return list.is_thorough() || dtype == ISOBIT_F32 || dtype == ISOBIT_I8 || dtype == ISOBIT_C128;
}

void add_cast_pair(CaseList& list, Dtype target) {
  const std::string to = "to-" + dtype_name(target);
  const auto add = [&](const std::string& label, const Shape& shape, Fill fill,
                       const char* rule) -> Case& {
    Case& added = list.add(to + "-" + label, {{list.dtype(), shape, fill}});
    if (rule != nullptr) added.attributes.emplace_back(rule, true);
    added.out_dtype = target;
    return added;
  };
  add("limits", {limit_count}, Fill::limits, nullptr).suits_fast = target == list.dtype();
  add("runs", run, Fill::runs, nullptr);
  add("saturate", {limit_count}, Fill::limits, "saturate");
  add("checked", {limit_count}, Fill::limits, "checked").property = Property::refusals;
  list.add_sweeps(to + "-", target);
  if (list.is_thorough() || target == ISOBIT_F32 || list.dtype() == ISOBIT_F32) {
    Case& added = add("spread", {5, 7, 12}, Fill::any_limit, nullptr);
    added.placement = Placement::spread;
    added.property = Property::environment;
  }
  if (list.dtype() != ISOBIT_I64 || target != ISOBIT_I32) return;
  list.add_placements("checked", [&](const std::string& label) -> Case& {
    Case& added = add(label, {130, 3, 101}, Fill::runs, "checked");
    added.property = Property::refusals;
    return added;
  });
}

}  // namespace

void add_arithmetic_cases(CaseList& list) {
  const Dtype dtype = list.dtype();
  const Dtype out_dtype = list.out_dtypes().empty() ? dtype : list.out_dtypes()[0];
  const auto add = [&](const std::string& label, const Shape& shape, Fill fill) -> Case& {
    Case& added = list.add(label, std::vector<InputSpec>(list.input_count(), {dtype, shape, fill}));
    added.out_dtype = out_dtype;
    added.batched_inputs = list.input_count();
    return added;
  };
  add("limits", run, list.input_count() == 1 ? Fill::limits : Fill::any_limit).suits_fast = true;
  add("runs", run, Fill::runs);
  if (list.input_count() > 1 && is_float(describe(dtype).part)) {
    add("near-one", run, Fill::near_one);
  }
  const bool has_more = (list.op() == "add" || list.op() == "mul") && is_short_float(dtype);
  if (has_more) return add_binary_cases(list);
  list.add_sweeps("", out_dtype);
  Case& mixed = add("spread", {5, 7, 12}, Fill::any_limit);
  if (list.input_count() > 1) mixed.inputs.back().shape = {7, 1};
  mixed.placement = Placement::spread;
  if (is_float(describe(dtype).part)) mixed.property = Property::environment;
  if (list.is_thorough()) {
    list.add_random([&](const std::string& label, Random& random) -> Case& {
      Case& added = add(label, random_shape(random, 5, 3000), Fill::runs);
      for (InputSpec& input : added.inputs) input.shape = random_broadcast(random, input.shape);
      return added;
    });
  }
  if (list.input_count() > 1 && (gets_every_layout(list) || dtype == ISOBIT_F4E2M1)) {
    Case& added = add("broadcast", {5, 1, 68}, Fill::runs);
    added.inputs.back().shape = {31, 1};
  }
  if (!gets_every_layout(list)) return;
  list.add_placements("runs", [&](const std::string& label) -> Case& {
    return add(label, {3, 7, 20}, Fill::runs);
  });
  if (out_dtype == dtype) add("in-place", run, Fill::runs).property = Property::in_place;
  if (!list.is_thorough() && dtype != ISOBIT_F32 && list.op() != "mul") return;
  add("threads", {split_elements}, Fill::near_one).property = Property::threads;
  list.add_properties([&](const std::string& label, const Pattern&) -> Case& {
    return add(label, {21, 13}, Fill::any_limit);
  });
}

void add_cast_cases(CaseList& list) {
  for (const Dtype target : list.out_dtypes()) {
    if (is_complex(target) || !is_complex(list.dtype())) add_cast_pair(list, target);
  }
  if (find_format(list.dtype())) add_float_cast_cases(list);
}

}  // namespace isobit::conformance
