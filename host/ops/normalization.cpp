#include <array>
#include <cmath>

#include "host/errors.hpp"
#include "host/ops/op.hpp"

namespace isobit::host {
namespace {

constexpr std::array input_names{"x", "gamma", "beta", "mean", "variance"};

Resolution resolve_softmax(const Question& question) {
  const Layout& x = question.inputs[0];
  const uint32_t axis = single_axis(question, x, -1);
  check_terms({&x.shape[axis], 1});
  return {.inputs = {x},
          .attributes = {{"axis", axis}},
          .output = contiguous_layout(question.out_dtype, shape_of(x))};
}

double epsilon_of(const Question& question) {
  const double epsilon = question.real("epsilon", 1e-5);
  if (!std::isfinite(epsilon) || epsilon < 0) {
    invalid("epsilon is {}, but must be finite and not negative", epsilon);
  }
  return epsilon;
}

// The inputs after x have a value for each place along its `axis`.
Resolution resolve_along(const Question& question, uint32_t axis, const char* place) {
  const Layout& x = question.inputs[0];
  check_terms({&x.shape[axis], 1});
  for (size_t index = 1; index < question.inputs.size(); ++index) {
    const Layout& given = question.inputs[index];
    if (given.rank != 1 || given.shape[0] != x.shape[axis]) {
      invalid("x is {} but {} is {}; it needs one axis of {}, a value for each {}", text_of(x),
              input_names.at(index), text_of(given), x.shape[axis], place);
    }
  }
  return {.inputs = {question.inputs.begin(), question.inputs.end()},
          .attributes = {{"epsilon", epsilon_of(question)}},
          .output = contiguous_layout(question.out_dtype, shape_of(x))};
}

Resolution resolve_layer_norm(const Question& question) {
  if (question.inputs[0].rank == 0) invalid("x is a scalar, but needs an axis to normalise");
  return resolve_along(question, question.inputs[0].rank - 1, "element of a row");
}

Resolution resolve_batch_norm(const Question& question) {
  if (question.inputs[0].rank < 2) {
    invalid("x is {}, but needs two axes or more, with the channels on axis 1",
            text_of(question.inputs[0]));
  }
  return resolve_along(question, 1, "channel");
}

Op recipe(const char* name, const char* summary, size_t inputs,
          Resolution (*resolve)(const Question&)) {
  return {.name = name,
          .summary = summary,
          .guarantee = "a fixed recipe, each step of which rounds once",
          .inputs = {input_names.begin(), input_names.begin() + inputs},
          .dtypes = float_dtypes(),
          .attributes = {inputs == 1 ? integers_attribute("axis", "the last by default")
                                     : reals_attribute("epsilon",
                                                       "added to the variance; 1e-5 by default")},
          .sample_rank = 2,
          .sample_vectors = true,
          .resolve = resolve};
}

}  // namespace

std::vector<Op> normalization_ops() {
  return {recipe("softmax", "exp(x) over its sum along an axis", 1, resolve_softmax),
          recipe("layer_norm", "each row less its mean, over its deviation, times gamma plus beta",
                 3, resolve_layer_norm),
          recipe("batch_norm", "the same for each channel, with a given mean and variance", 5,
                 resolve_batch_norm)};
}

}  // namespace isobit::host
