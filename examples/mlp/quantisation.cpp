// A scale is the integer that stands for 1. A sum's scale is its inputs' times its weights'.
#include "quantisation.hpp"

#include <algorithm>
#include <cmath>

namespace mlp {
namespace {

constexpr int64_t calibration_images = 1000;

struct ScaledLayer {
  Layer layer;
  float sum_scale;
};

isobit::Tensor to_integers(const CpuOps& run, const isobit::Tensor& values, float scale,
                           isobit::Dtype dtype) {
  const isobit::Tensor rounded = run("round", {run("mul", {values, run.scalar(scale)})});
  return run("cast", {rounded}, {{"checked", true}}, dtype);
}

ScaledLayer quantise_layer(const CpuOps& run, const Layer& layer, float input_scale) {
  const float largest = run("amax", {run("abs", {layer.weights})}).to_vector<float>().front();
  const float weight_scale = INT8_MAX / largest;
  const float sum_scale = input_scale * weight_scale;
  return {{to_integers(run, layer.weights, weight_scale, ISOBIT_I8),
           to_integers(run, layer.bias, sum_scale, ISOBIT_I32)},
          sum_scale};
}

// The least that brings every sum within i8. Other images' sums may be larger, and saturate.
int32_t choose_shift(const CpuOps& run, const Layer& layer, const isobit::Tensor& pixels) {
  const isobit::Tensor sums = run("matmul", {pixels, layer.weights, layer.bias}, {}, ISOBIT_I32);
  const int32_t largest = run("amax", {sums}).to_vector<int32_t>().front();
  int32_t shift = 0;
  while (largest >> shift > INT8_MAX) ++shift;
  return shift;
}

}  // namespace

IntegerModel quantise(const CpuOps& run, const FloatModel& model, const Examples& examples) {
  const auto [hidden, sum_scale] = quantise_layer(run, model.hidden, pixel_scale);
  const Examples sample = examples.first(std::min(calibration_images, examples.count()));
  const int32_t shift = choose_shift(run, hidden, sample.pixels);
  return {hidden, quantise_layer(run, model.output, std::ldexp(sum_scale, -shift)).layer, shift};
}

}  // namespace mlp
