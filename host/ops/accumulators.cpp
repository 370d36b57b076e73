// Sums and products that are left unrounded, and the ops that merge and round them.
#include <isobit/accumulator.h>

#include "host/catalogue.hpp"
#include "host/errors.hpp"

namespace isobit::host {
namespace {

constexpr const char* not_rounded = "the exact result, in a fixed layout";

std::vector<Dtype> accumulator_outputs(Dtype) { return {ISOBIT_U64}; }

// Takes the resolution of an op whose outputs are numbers.
Resolution with_words(Resolution resolution, int64_t words) {
  Shape shape(resolution.output.shape, resolution.output.shape + resolution.output.rank);
  if (shape.size() == ISOBIT_MAX_RANK) {
    invalid("the result is {}, which leaves no axis for its accumulators' words",
            shape_text(shape));
  }
  shape.push_back(words);
  resolution.output = contiguous_layout(ISOBIT_U64, shape);
  resolution.hidden_axes = 0;
  return resolution;
}

int64_t words_for(const Question& question) {
  const bool has_f64 = std::ranges::count(question.inputs, ISOBIT_F64, &Layout::dtype) > 0;
  return has_f64 || question.flag("wide") ? ISOBIT_ACCUMULATOR_WIDE_WORDS
                                          : ISOBIT_ACCUMULATOR_NARROW_WORDS;
}

Layout without_words(Layout layout, const char* name) {
  const int64_t words = layout.rank == 0 ? 0 : layout.shape[layout.rank - 1];
  if (words != ISOBIT_ACCUMULATOR_NARROW_WORDS && words != ISOBIT_ACCUMULATOR_WIDE_WORDS) {
    invalid("{} is {}, but the last axis of accumulators has {} or {} words", name, text_of(layout),
            ISOBIT_ACCUMULATOR_NARROW_WORDS, ISOBIT_ACCUMULATOR_WIDE_WORDS);
  }
  --layout.rank;
  return layout;
}

Resolution resolve_partial_sum(const Question& question) {
  return with_words(find_op("sum").op().resolve(question), words_for(question));
}

Resolution resolve_partial_matmul(const Question& question) {
  // matmul takes a bias of its output's dtype, which is not chosen yet.
  Question product = question;
  product.out_dtype = ISOBIT_I32;
  if (question.inputs[0].dtype != ISOBIT_I8) {
    product.out_dtype = question.inputs.back().dtype;
    if (describe(product.out_dtype).type_class != ISOBIT_CLASS_FLOAT)
      invalid("bias is {}, but must be a float, as a and b are", dtype_name(product.out_dtype));
  }
  return with_words(find_op("matmul").op().resolve(product), words_for(question));
}

Resolution resolve_merge(const Question& question) {
  const Layout& a = question.inputs[0];
  const Layout accumulators = without_words(a, "a");
  const Attribute no_axis("axis", Shape());
  const isobit_attribute* given = question.find("axis");
  const isobit_attribute axis = given != nullptr ? *given : no_axis.view();
  Resolution resolution =
      with_words(find_op("sum").op().resolve({{&accumulators, 1}, {&axis, 1}, ISOBIT_U64}),
                 a.shape[a.rank - 1]);
  resolution.inputs.assign(question.inputs.begin(), question.inputs.end());
  const Layout& b = question.inputs.back();
  if (question.inputs.size() == 2 &&
      (b.dtype != ISOBIT_U64 || !std::ranges::equal(shape_of(b), shape_of(resolution.output)))) {
    invalid("b is {} {}, but must be like the output, u64 {}", dtype_name(b.dtype), text_of(b),
            text_of(resolution.output));
  }
  return resolution;
}

Resolution resolve_rounding(const Question& question) {
  const Layout accumulators = without_words(question.inputs[0], "x");
  if (question.flag("mean") && describe(question.out_dtype).type_class != ISOBIT_CLASS_FLOAT)
    invalid("the output is {}, but a mean must be a float", dtype_name(question.out_dtype));
  Resolution resolution{.inputs = {question.inputs[0]},
                        .output = contiguous_layout(question.out_dtype, shape_of(accumulators))};
  for (const char* flag : {"mean", "relu"}) {
    if (question.flag(flag)) resolution.attributes.emplace_back(flag, true);
  }
  return resolution;
}

}  // namespace

std::vector<Op> accumulator_ops() {
  const isobit_attribute_info wide = flag_attribute("wide", "use the layout of f64 for any dtype");
  return {{.name = "partial_sum",
           .summary = "the sum along axes, as accumulators that are not rounded yet",
           .guarantee = not_rounded,
           .inputs = {"x"},
           .dtypes = dtypes_but({ISOBIT_CLASS_COMPLEX}),
           .outputs_of = accumulator_outputs,
           .attributes = {integers_attribute("axis", "the axes to reduce; all by default"),
                          flag_attribute("keepdims", "keep the reduced axes, with size 1"), wide},
           .resolve = resolve_partial_sum},
          {.name = "partial_matmul",
           .summary = "the matrix product a @ b + bias, as accumulators that are not rounded yet",
           .guarantee = not_rounded,
           .inputs = {"a", "b", "bias"},
           .optional_inputs = 1,
           .dtypes = product_dtypes(),
           .outputs_of = accumulator_outputs,
           .attributes = {flag_attribute("transpose_a", "swap the last two axes of a"),
                          flag_attribute("transpose_b", "swap the last two axes of b"), wide},
           .sample_rank = 2,
           .resolve = resolve_partial_matmul},
          {.name = "merge_partials",
           .summary = "the accumulators of a, merged along axes and with those of b",
           .guarantee = not_rounded,
           .inputs = {"a", "b"},
           .optional_inputs = 1,
           .dtypes = {ISOBIT_U64},
           .outputs_of = accumulator_outputs,
           .attributes = {integers_attribute("axis",
                                             "not counting that of the words; none by default")},
           .sample_size = ISOBIT_ACCUMULATOR_NARROW_WORDS,
           .resolve = resolve_merge},
          {.name = "round_partials",
           .summary = "the value of each accumulator",
           .guarantee = rounds_once,
           .inputs = {"x"},
           .dtypes = {ISOBIT_U64},
           .outputs_of =
               [](Dtype) {
                 return dtypes_but({ISOBIT_CLASS_BOOL, ISOBIT_CLASS_COMPLEX});
               },
           .attributes = {flag_attribute("mean", "divide by the count of terms"),
                          flag_attribute("relu", "turn negative results into +0")},
           .sample_size = ISOBIT_ACCUMULATOR_NARROW_WORDS,
           .resolve = resolve_rounding}};
}

}  // namespace isobit::host
