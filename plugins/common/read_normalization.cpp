// softmax, layer_norm and batch_norm, step by step as docs/numerics.md has them.
#include <isobit/arithmetic/any_format.h>

#include "plugins/common/readers.hpp"
#include "plugins/common/sequence_builder.hpp"

namespace isobit::plugin {
namespace {

class NormalizationSteps : public SequenceBuilder {
 public:
  NormalizationSteps(const Request& request, int64_t axis)
      : SequenceBuilder(request),
        given_(request.inputs()[0]),
        axis_(axis),
        working_(given_.dtype == ISOBIT_F64 ? ISOBIT_F64 : ISOBIT_F32),
        x(cast(input(0), working_)),
        // The output serves where it can, since every step may work in place.
        y(given_.dtype == working_ ? output() : scratch(working_, shape_of(given_))) {}

  // Room for a value for each line along the axis.
  Value per_line() {
    Layout lines = given_;
    lines.shape[axis_] = 1;
    return scratch(working_, shape_of(lines));
  }

  Value reduce(const char* op, const Value& terms) {
    const Value result = per_line();
    run(op, {terms}, result, {{"axis", axis_}});
    return result;
  }

  // An input of one axis, laid along that of x.
  Value along_axis(int index) {
    const Value vector = cast(input(index), working_);
    Value value{vector.slot, contiguous_layout(working_, Shape(given_.rank, 1))};
    value.layout.shape[axis_] = vector.layout.shape[0];
    value.layout.strides[axis_] = vector.layout.strides[0];
    return value;
  }

  // From the differences, which y holds.
  void normalize(const Value& variance, uint64_t epsilon) {
    const Value deviation = scratch(working_, shape_of(variance.layout));
    fill(deviation, epsilon);
    map("add", {variance, deviation}, deviation);
    map("sqrt", {deviation}, deviation);
    map("div", {y, deviation}, y);
    map("fma", {y, along_axis(1), along_axis(2)}, y);
  }

  [[nodiscard]] uint64_t epsilon(const Request& request) const {
    return isobit_round_wide(working_, request.reals("epsilon")[0]);
  }

  Sequence end(std::optional<Rows> rows = std::nullopt) {
    if (given_.dtype != working_) run("cast", {y}, output());
    Sequence sequence = finish();
    sequence.rows = rows;
    return sequence;
  }

 private:
  Layout given_;
  int64_t axis_;
  Dtype working_;

 public:
  const Value x;
  const Value y;
};

std::optional<Rows> dense_rows(const Request& request, int64_t axis, uint64_t epsilon) {
  const std::span<const Layout> inputs = request.inputs();
  const Layout& x = inputs[0];
  const bool dense =
      x.strides[axis] == 1 && request.output().strides[axis] == 1 &&
      std::ranges::all_of(inputs.subspan(1), [](const Layout& row) { return row.strides[0] == 1; });
  if (!dense || !is_short_float(x.dtype)) return std::nullopt;
  const Axes others = axes_but(x, axis);
  return Rows{.is_softmax = inputs.size() == 1 ? 1 : 0,
              .dtype = x.dtype,
              .count = count_along(x, others),
              .length = x.shape[axis],
              .epsilon = epsilon,
              .starts = walk_along(x, others),
              .out_starts = walk_along(request.output(), others)};
}

// For each line, the product of its differences with themselves, over their number.
Fold mean_of_squares(const Layout& differences, const Layout& output) {
  const Dtype dtype = differences.dtype;
  const uint32_t axis = differences.rank - 1;
  const Axes others = axes_but(differences, axis);
  const Walk single = make_walk({});
  const Walk lines = walk_along(differences, others);
  const Walk terms = walk_along(differences, {axis});
  return {{FOLD_SUM, dtype, dtype, differences.shape[axis], 1},
          {.dtype = dtype,
           .out_dtype = dtype,
           .batches = count_along(differences, others),
           .rows = 1,
           .columns = 1,
           .terms = differences.shape[axis],
           .a = {lines, single, terms},
           .b = {lines, terms, single},
           .output = {walk_along(output, others), single, single}}};
}

}  // namespace

Problem read_softmax(const Request& request) {
  request.refuse_attributes_but({"axis"});
  const int64_t axis = request.integers("axis")[0];
  NormalizationSteps recipe(request, axis);
  const Value& y = recipe.y;
  recipe.map("sub", {recipe.x, recipe.reduce("amax", recipe.x)}, y);
  recipe.map("exp", {y}, y);
  recipe.map("div", {y, recipe.reduce("sum", y)}, y);
  return recipe.end(dense_rows(request, axis, 0));
}

Problem read_layer_norm(const Request& request) {
  request.refuse_attributes_but({"epsilon"});
  const int64_t axis = request.output().rank - 1;
  NormalizationSteps recipe(request, axis);
  const Value& y = recipe.y;
  recipe.map("sub", {recipe.x, recipe.reduce("mean", recipe.x)}, y);
  const Value variance = recipe.per_line();
  recipe.add(mean_of_squares(y.layout, variance.layout), {y, y}, variance);
  recipe.normalize(variance, recipe.epsilon(request));
  return recipe.end(dense_rows(request, axis, recipe.epsilon(request)));
}

Problem read_batch_norm(const Request& request) {
  request.refuse_attributes_but({"epsilon"});
  NormalizationSteps recipe(request, 1);
  recipe.map("sub", {recipe.x, recipe.along_axis(3)}, recipe.y);
  recipe.normalize(recipe.along_axis(4), recipe.epsilon(request));
  return recipe.end();
}

}  // namespace isobit::plugin
