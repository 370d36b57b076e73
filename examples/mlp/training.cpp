// Gradient descent with momentum on the cross-entropy, at a rate that falls in a line to zero.
#include "training.hpp"

#include <cmath>
#include <numeric>

namespace mlp {
namespace {

using isobit::Tensor;

constexpr int64_t batch_size = 100;
constexpr float first_rate = 0.125F;
constexpr float momentum = 0.9F;

// Each use of random numbers has a stream of its own.
enum Seed : uint64_t { hidden_seed, output_seed, batch_seed };

Layer zero_layer(const CpuOps& run, int64_t inputs, int64_t outputs) {
  return {full(run.device, {inputs, outputs}, 0.F), full(run.device, {outputs}, 0.F)};
}

// A variance of 2 over the inputs keeps the activations' size through a ReLU.
Layer random_layer(const CpuOps& run, int64_t inputs, int64_t outputs, Seed seed) {
  const Tensor normal =
      random_normal(run.device, ISOBIT_F32, {inputs, outputs}, {seed}, {.threads = run.threads});
  return {run("mul", {normal, run.scalar(std::sqrt(2.F / inputs))}),
          full(run.device, {outputs}, 0.F)};
}

Examples draw_batch(const CpuOps& run, const Examples& examples, uint64_t step) {
  const Tensor shares = random_uniform(run.device, ISOBIT_F64, {batch_size},
                                       {batch_seed, step * batch_size}, {.threads = run.threads});
  const Tensor places = run("mul", {shares, run.scalar<double>(examples.count())});
  const Tensor rows = run("cast", {places}, {}, ISOBIT_I64);
  return {run("take", {examples.pixels, rows}, {{"axis", 0}}),
          run("take", {examples.labels, rows})};
}

Tensor one_hot(const CpuOps& run, const Tensor& labels) {
  std::vector<int64_t> classes(class_count);
  std::iota(classes.begin(), classes.end(), 0);
  const Tensor matches = run("equal", {labels.reshape({labels.size(), 1}),
                                       run.device.upload(std::span(classes), {class_count})});
  return run("cast", {matches}, {}, ISOBIT_F32);
}

// `errors` is the gradient at the layer's outputs.
Layer layer_gradient(const CpuOps& run, const Tensor& inputs, const Tensor& errors) {
  return {run("matmul", {inputs, errors}, {{"transpose_a", true}}),
          run("sum", {errors}, {{"axis", 0}})};
}

// Of the sum of the batch's losses.
FloatModel gradient_of(const CpuOps& run, const FloatModel& model, const Examples& batch) {
  const Tensor pixels =
      run("div", {run("cast", {batch.pixels}, {}, ISOBIT_F32), run.scalar(pixel_scale)});
  const Tensor hidden =
      run("matmul", {pixels, model.hidden.weights, model.hidden.bias}, {{"relu", true}});
  const Tensor logits = run("matmul", {hidden, model.output.weights, model.output.bias});

  const Tensor errors = run("sub", {run("softmax", {logits}), one_hot(run, batch.labels)});
  const Tensor passed_back = run("matmul", {errors, model.output.weights}, {{"transpose_b", true}});
  const Tensor zero = run.scalar(0.F);
  const Tensor hidden_errors = run("where", {run("less", {zero, hidden}), passed_back, zero});
  return {layer_gradient(run, pixels, hidden_errors), layer_gradient(run, hidden, errors)};
}

// factor * x + y, for each parameter.
FloatModel scale_and_add(const CpuOps& run, float factor, const FloatModel& x,
                         const FloatModel& y) {
  const Tensor scalar = run.scalar(factor);
  const auto combine = [&](const Layer& scaled, const Layer& added) {
    return Layer{run("fma", {scalar, scaled.weights, added.weights}),
                 run("fma", {scalar, scaled.bias, added.bias})};
  };
  return {combine(x.hidden, y.hidden), combine(x.output, y.output)};
}

}  // namespace

FloatModel train(const CpuOps& run, const Examples& examples, int64_t steps) {
  FloatModel model{random_layer(run, pixel_count, hidden_count, hidden_seed),
                   random_layer(run, hidden_count, class_count, output_seed)};
  FloatModel velocity{zero_layer(run, pixel_count, hidden_count),
                      zero_layer(run, hidden_count, class_count)};
  for (int64_t step = 0; step < steps; ++step) {
    const FloatModel gradient = gradient_of(run, model, draw_batch(run, examples, step));
    velocity = scale_and_add(run, momentum, velocity, gradient);
    const float rate = first_rate * (steps - step) / steps;
    model = scale_and_add(run, -rate / batch_size, velocity, model);
  }
  return model;
}

}  // namespace mlp
