// An op on one of the graph's placeholders is recorded. An op on weights alone runs at once, on the
// CPU, and only its result goes to the device.
#include "network.hpp"

#include <cmath>

namespace vit {
namespace {

using isobit::Shape;
using isobit::Tensor;

class Recorder {
 public:
  Recorder(const isobit::Device& device, const Model& model, int64_t batch,
           const Execution& execution)
      : device_(device),
        graph_(device),
        sizes_(model.architecture),
        weights_(model.weights),
        batch_(batch),
        dtype_(execution.dtype),
        settings_{.mode = execution.mode, .threads = execution.threads, .chunk = execution.chunk} {}

  [[nodiscard]] isobit::Graph record() const {
    Tensor x = embed(
        graph_.input(ISOBIT_F32, {batch_, channels, sizes_.image.height, sizes_.image.width}));
    for (int64_t index = 0; index < sizes_.layers; ++index) {
      const std::string layer = "vit.encoder.layer." + std::to_string(index) + ".";
      x = add(x, attend(normalize(x, layer + "layernorm_before"), layer + "attention."), settings_);
      x = add(x, feed_forward(normalize(x, layer + "layernorm_after"), layer), settings_);
    }
    const Tensor summary = normalize(x.narrow(1, 0, 1).reshape({batch_, -1}), "vit.layernorm");
    graph_.finish({linear(summary, "classifier", sizes_.classes, ISOBIT_F32)});
    return graph_;
  }

 private:
  [[nodiscard]] Tensor place(const Tensor& weight) const {
    return copy_to(device_, dtype_ == ISOBIT_F32 ? weight : cast(weight, dtype_));
  }

  [[nodiscard]] Tensor fetch(const std::string& name, const Shape& shape) const {
    return place(weights_(name, shape));
  }

  // `operands` are x, the weight as outputs x inputs, and perhaps a bias.
  [[nodiscard]] Tensor project(std::vector<Tensor> operands,
                               isobit::Dtype out_dtype = ISOBIT_NO_DTYPE) const {
    isobit::Settings settings = settings_;
    settings.out_dtype = out_dtype;
    // The device may then pack the weight now, instead of at each replay.
    settings.constant_inputs = 0b10;
    operands[1] = operands[1].transpose();
    return run("matmul", operands, settings);
  }

  [[nodiscard]] Tensor linear(const Tensor& x, const std::string& name, int64_t outputs,
                              isobit::Dtype out_dtype = ISOBIT_NO_DTYPE) const {
    return project(
        {x, fetch(name + ".weight", {outputs, x.shape().back()}), fetch(name + ".bias", {outputs})},
        out_dtype);
  }

  [[nodiscard]] Tensor normalize(const Tensor& x, const std::string& name) const {
    isobit::Settings settings = settings_;
    settings.attributes = {{"epsilon", sizes_.epsilon}};
    const Tensor gamma = fetch(name + ".weight", {sizes_.hidden});
    return layer_norm(x, gamma, fetch(name + ".bias", {sizes_.hidden}), settings);
  }

  // The class token, and then a token for each patch. The patches do not overlap, so the model's
  // convolution is one matrix product for the whole batch.
  [[nodiscard]] Tensor embed(const Tensor& pixels) const {
    const auto [height, width] = sizes_.patch;
    const int64_t down = sizes_.image.height / height;
    const int64_t across = sizes_.image.width / width;
    const int64_t hidden = sizes_.hidden;
    const Tensor grid = pixels.narrow(2, 0, down * height)
                            .narrow(3, 0, across * width)
                            .reshape({batch_, channels, down, height, across, width})
                            .transpose({0, 2, 4, 1, 3, 5});
    const Tensor patches =
        dtype_ == ISOBIT_F32 ? copy(grid, settings_) : cast(grid, dtype_, settings_);
    const std::string name = "vit.embeddings.patch_embeddings.projection";
    const Tensor tokens =
        project({patches.reshape({batch_, down * across, -1}),
                 fetch(name + ".weight", {hidden, channels, height, width}).reshape({hidden, -1}),
                 fetch(name + ".bias", {hidden})});
    const Tensor first = fetch("vit.embeddings.cls_token", {1, 1, hidden});
    isobit::Settings along_tokens = settings_;
    along_tokens.attributes = {{"axis", 1}};
    return add(isobit::concat({first.broadcast({batch_, 1, hidden}), tokens}, along_tokens),
               fetch("vit.embeddings.position_embeddings", {1, 1 + down * across, hidden}),
               settings_);
  }

  // The query's, key's and value's parameter as one. The query's takes the scale of the scores.
  [[nodiscard]] Tensor fetch_joined(const std::string& name, const std::string& kind,
                                    const Shape& shape) const {
    const Tensor query = weights_(name + "query." + kind, shape);
    const int64_t head_size = sizes_.hidden / sizes_.heads;
    const auto scale = static_cast<float>(1 / std::sqrt(static_cast<double>(head_size)));
    return place(isobit::concat({mul(query, full(isobit::Device(query.device_handle()), {}, scale)),
                                 weights_(name + "key." + kind, shape),
                                 weights_(name + "value." + kind, shape)}));
  }

  [[nodiscard]] Tensor attend(const Tensor& x, const std::string& name) const {
    const int64_t hidden = sizes_.hidden;
    std::vector operands{x, fetch_joined(name + "attention.", "weight", {hidden, hidden})};
    if (sizes_.has_qkv_bias)
      operands.push_back(fetch_joined(name + "attention.", "bias", {hidden}));
    const Tensor joined = project(operands);
    const auto by_head = [&](const Tensor& tokens, int64_t part) {
      return tokens.narrow(2, part * hidden, hidden)
          .reshape({batch_, -1, sizes_.heads, hidden / sizes_.heads})
          .transpose({0, 2, 1, 3});
    };
    const Tensor scores =
        matmul(by_head(joined, 0), by_head(joined, 1).transpose({0, 1, 3, 2}), settings_);

    // Each head writes straight to its columns of the tokens, which saves a copy.
    const Tensor mixed = graph_.intermediate(dtype_, x.shape());
    const std::vector inputs{softmax(scores, settings_), by_head(joined, 2)};
    const std::vector outputs{by_head(mixed, 0)};
    graph_.launch(isobit::Kernel(device_, "matmul", inputs, outputs, settings_), inputs, outputs);
    return linear(mixed, name + "output.dense", hidden);
  }

  [[nodiscard]] Tensor feed_forward(const Tensor& x, const std::string& layer) const {
    const Tensor wide = linear(x, layer + "intermediate.dense", sizes_.intermediate);
    return linear(gelu(wide, settings_), layer + "output.dense", sizes_.hidden);
  }

  isobit::Device device_;
  isobit::Graph graph_;
  const Architecture& sizes_;
  const Weights& weights_;
  int64_t batch_;
  isobit::Dtype dtype_;
  isobit::Settings settings_;
};

}  // namespace

isobit::Graph record_network(const isobit::Device& device, const Model& model, int64_t batch,
                             const Execution& execution) {
  return Recorder(device, model, batch, execution).record();
}

}  // namespace vit
