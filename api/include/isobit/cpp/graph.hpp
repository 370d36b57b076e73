// Graphs, as <isobit/graph.h> describes them.
//
//   Graph graph(device);
//   const Tensor x = graph.input(ISOBIT_F32, {1, 768});
//   graph.finish({add(x, relu(matmul(x, weights)))});
//   graph.replay({image}, {result});
#pragma once

#include <isobit/graph.h>

#include <isobit/cpp/queue.hpp>

namespace isobit {

class Graph {
 public:
  explicit Graph(const Device& device) : device_(device.handle()) {
    isobit_graph graph;
    check(isobit_create_graph(device.raw(), &graph));
    handle_ = Handle<isobit_graph, isobit_destroy_graph>(graph);
  }

  [[nodiscard]] isobit_graph raw() const { return handle_.get(); }

  [[nodiscard]] Tensor input(Dtype dtype, const Shape& shape) const {
    return placeholder(isobit_graph_input, dtype, shape);
  }
  [[nodiscard]] Tensor intermediate(Dtype dtype, const Shape& shape) const {
    return placeholder(isobit_graph_intermediate, dtype, shape);
  }

  [[nodiscard]] std::vector<Tensor> run_all(const std::string& op,
                                            const std::vector<Tensor>& inputs,
                                            const Settings& settings = {}) const {
    return detail::run_with(isobit_graph_run, raw(), device_, op, inputs, settings,
                            find_op(op).output_count);
  }
  [[nodiscard]] Tensor run(const std::string& op, const std::vector<Tensor>& inputs,
                           const Settings& settings = {}) const {
    return detail::run_with(isobit_graph_run, raw(), device_, op, inputs, settings, 1).front();
  }
  void launch(const Kernel& kernel, const std::vector<Tensor>& inputs,
              const std::vector<Tensor>& outputs) const {
    check(isobit_graph_launch(raw(), kernel.raw(), detail::raw_tensors(inputs).data(),
                              detail::count(inputs), detail::raw_tensors(outputs).data(),
                              detail::count(outputs)));
  }

  void finish(const std::vector<Tensor>& outputs) const {
    check(isobit_finish_graph(raw(), detail::raw_tensors(outputs).data(), detail::count(outputs)));
  }

  void replay(const std::vector<Tensor>& inputs, const std::vector<Tensor>& outputs) const {
    replay_on({}, inputs, outputs);
  }
  void replay(const Queue& queue, const std::vector<Tensor>& inputs,
              const std::vector<Tensor>& outputs) const {
    replay_on(queue.raw(), inputs, outputs);
  }

  [[nodiscard]] isobit_graph_info info() const {
    isobit_graph_info result{};
    result.size = sizeof result;
    check(isobit_describe_graph(raw(), &result));
    return result;
  }

  [[nodiscard]] std::string to_dot() const {
    const char* text = nullptr;
    check(isobit_graph_to_dot(raw(), &text));
    return text;
  }

 private:
  [[nodiscard]] Tensor placeholder(decltype(isobit_graph_input) make, Dtype dtype,
                                   const Shape& shape) const {
    isobit_tensor tensor;
    check(make(raw(), dtype, shape.data(), detail::count(shape), &tensor));
    return {device_, tensor};
  }

  void replay_on(isobit_queue queue, const std::vector<Tensor>& inputs,
                 const std::vector<Tensor>& outputs) const {
    check(isobit_replay(raw(), queue, detail::raw_tensors(inputs).data(), detail::count(inputs),
                        detail::raw_tensors(outputs).data(), detail::count(outputs)));
  }

  DeviceHandle device_;
  Handle<isobit_graph, isobit_destroy_graph> handle_;
};

}  // namespace isobit
