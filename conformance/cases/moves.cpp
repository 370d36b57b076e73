// where, full, concat and take.
#include "conformance/cases/families.hpp"

namespace isobit::conformance {
namespace {

// make(label, shape) adds a case, whose output is about that large.
template <class Make>
void add_layouts(CaseList& list, Make make) {
  make("short", {3, 5, 7}).suits_fast = true;
  make("long", {21, 3, 44});
  make("spread", {4, 5, 8}).placement = Placement::spread;
  // At the quick level, one dtype of each size stands for the others.
  constexpr std::array sizes{ISOBIT_F4E2M1, ISOBIT_U8,  ISOBIT_F16,
                             ISOBIT_F32,    ISOBIT_I64, ISOBIT_C128};
  if (!list.is_thorough() && std::ranges::count(sizes, list.dtype()) == 0) return;
  make("empty", {3, 2, 0});
  list.add_placements("short", [&](const std::string& label) -> Case& {
    return make(label, {4, 5, 8});
  });
  if (!list.is_thorough() && list.dtype() != ISOBIT_F32) return;
  make("threads", {201, 7, 101}).property = Property::threads;
  list.add_properties([&](const std::string& label, const Pattern&) -> Case& {
    return make(label, {21, 3, 5});
  });
}

}  // namespace

void add_where_cases(CaseList& list) {
  const Dtype dtype = list.dtype();
  const auto add = [&](const std::string& label, const Shape& shape) -> Case& {
    Case& added = list.add(
        label,
        {{ISOBIT_BOOL, shape, Fill::runs}, {dtype, shape, Fill::runs}, {dtype, shape, Fill::runs}});
    added.batched_inputs = 3;
    return added;
  };
  add_layouts(list, add);
  Case& mixed = add("broadcast", {9, 1, 12});
  mixed.inputs[0].shape = {5, 1};
  mixed.inputs[2].shape = {};
}

void add_full_cases(CaseList& list) {
  const Dtype dtype = list.dtype();
  add_layouts(list, [&](const std::string& label, const Shape& shape) -> Case& {
    // The shape is an attribute, so the output has no batch.
    Case& added = list.add(label, {{dtype, {}, Fill::runs}}, {{"shape", shape}});
    added.batched_inputs = 0;
    return added;
  });
  list.add("real", {}, {{"shape", {5, 501}}, {"value", 1 + 0x1p-8 + 0x1p-30}});
  list.add("whole", {},
           {{"shape", {3}}, {"value", describe(dtype).bits == 64 ? (int64_t{1} << 62) + 1 : 5}});
  if (is_complex(dtype)) list.add("parts", {}, {{"shape", {7}}, {"value", std::vector{0.1, -0.0}}});
}

void add_concat_cases(CaseList& list) {
  const auto add = [&](const std::string& label, const Shape& shape, int64_t axis,
                       const Shape& sizes) -> Case& {
    Case& added = list.add(label, {}, {{"axis", axis}});
    for (const int64_t size : sizes) {
      added.inputs.push_back({list.dtype(), shape, Fill::runs});
      added.inputs.back().shape[axis < 0 ? axis + shape.size() : axis] = size;
    }
    added.batched_inputs = sizes.size();
    return added;
  };
  add_layouts(list, [&](const std::string& label, const Shape& shape) -> Case& {
    return add(label, shape, 1, {shape[1], 1});
  });
  add("first-axis", {1, 333}, 0, {7, 0, 1, 8});
  add("last-axis", {19, 1}, -1, {3, 16, 1, 8, 5});
}

void add_take_cases(CaseList& list) {
  const auto add = [&](const std::string& label, const Shape& shape, const InputSpec& indices,
                       Attributes attributes) -> Case& {
    return list.add(label, {{list.dtype(), shape, Fill::runs}, indices}, std::move(attributes));
  };
  const auto indices = [](Dtype dtype, const Shape& shape, int64_t limit) {
    return InputSpec{.dtype = dtype, .shape = shape, .fill = Fill::indices, .first = limit};
  };
  add_layouts(list, [&](const std::string& label, const Shape& shape) -> Case& {
    return add(label, shape, indices(ISOBIT_I64, {2, 4}, shape[1]), {{"axis", 1}});
  });
  add("flat", {5, 9}, indices(ISOBIT_I32, {77}, 45), {}).placement = Placement::transposed;
  add("out-of-range", {3, 50, 2}, indices(ISOBIT_I32, {9, 100}, 52), {{"axis", -2}}).property =
      Property::refusals;
  if (list.dtype() != ISOBIT_F32) return;
  add("one-row", {9, 300}, indices(ISOBIT_I64, {}, 9), {{"axis", 0}});
  for (Dtype dtype = ISOBIT_I8; dtype <= ISOBIT_U64; ++dtype) {
    add("by-" + dtype_name(dtype), {3, 127}, {dtype, {400}, Fill::any_limit}, {{"axis", -1}})
        .property = Property::refusals;
  }
}

}  // namespace isobit::conformance
