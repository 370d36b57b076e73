#include "conformance/oracle/sums.hpp"

namespace isobit::conformance {
namespace {

// The height (0) or the width (1).
struct Direction {
  int64_t image;
  int64_t taps;
  int64_t stride;
  int64_t dilation;
  int64_t before;
  int64_t outputs;

  Direction(const Call& call, size_t axis) {
    const auto value = [&](const char* name, size_t index, int64_t fallback) {
      const std::vector<int64_t> values = call.integers(name, {fallback});
      return values[index % values.size()];
    };
    image = call.inputs[0].shape[2 + axis];
    taps = call.inputs[1].shape[2 + axis];
    stride = value("stride", axis, 1);
    dilation = value("dilation", axis, 1);
    before = value("padding", axis, 0);
    outputs = 0;
    while (position(outputs, taps - 1) < image + value("padding", axis + 2, 0)) ++outputs;
  }

  [[nodiscard]] int64_t position(int64_t output, int64_t tap) const {
    return output * stride - before + tap * dilation;
  }
  [[nodiscard]] bool holds(int64_t at) const { return at >= 0 && at < image; }
};

}  // namespace

Answer answer_conv2d(const Call& call) {
  const Direction down(call, 0);
  const Direction across(call, 1);
  const int64_t images = call.inputs[0].shape[0];
  const int64_t channels = call.inputs[0].shape[1];
  const int64_t filters = call.inputs[1].shape[0];
  const int64_t group_channels = call.inputs[1].shape[1];
  const int64_t groups = call.integers("groups", {1})[0];
  const std::vector<Term> x = terms_of(call, 0);
  const std::vector<Term> w = terms_of(call, 1);
  const std::vector<Term> bias = call.inputs.size() == 3 ? terms_of(call, 2) : std::vector<Term>();
  const Term padding;

  const Shape shape{images, filters, down.outputs, across.outputs};
  Sums sums(call, shape);
  for (int64_t output = 0; output < element_count(shape); ++output) {
    const int64_t plane = output / across.outputs / down.outputs;
    const int64_t filter = plane % filters;
    const int64_t first_channel =
        plane / filters * channels + filter / (filters / groups) * group_channels;
    int64_t weight = filter * group_channels * down.taps * across.taps;
    for (int64_t channel = first_channel; channel < first_channel + group_channels; ++channel) {
      for (int64_t tap = 0; tap < down.taps * across.taps; ++tap) {
        const int64_t row =
            down.position(output / across.outputs % down.outputs, tap / across.taps);
        const int64_t column = across.position(output % across.outputs, tap % across.taps);
        const bool inside = down.holds(row) && across.holds(column);
        sums.add(inside ? x[(channel * down.image + row) * across.image + column] : padding,
                 w[weight++]);
      }
    }
    if (!bias.empty()) sums.add(bias[filter]);
    sums.finish();
  }
  return sums.take();
}

}  // namespace isobit::conformance
