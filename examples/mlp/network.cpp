#include "network.hpp"

namespace mlp {

isobit::Graph record_network(const isobit::Device& device, const IntegerModel& model,
                             int64_t images, uint32_t threads) {
  const auto apply = [&](const Layer& layer, const isobit::Tensor& inputs, isobit::Dtype dtype,
                         const isobit::Attributes& attributes) {
    return matmul(inputs, copy_to(device, layer.weights), copy_to(device, layer.bias),
                  {.attributes = attributes, .out_dtype = dtype, .threads = threads});
  };
  isobit::Graph graph(device);
  const isobit::Tensor pixels = graph.input(ISOBIT_I8, {images, pixel_count});
  const isobit::Tensor hidden = apply(model.hidden, pixels, ISOBIT_I8,
                                      {{"shift", model.shift}, {"relu", true}, {"saturate", true}});
  graph.finish({apply(model.output, hidden, ISOBIT_I32, {})});
  return graph;
}

}  // namespace mlp
