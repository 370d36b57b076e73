#include "host/graphs/graph.hpp"

#include "host/graphs/replay.hpp"

using namespace isobit::host;

namespace {

isobit_status add_placeholder(isobit_graph graph, isobit_dtype dtype, const int64_t* shape,
                              uint32_t rank, isobit_tensor* tensor, bool is_input) {
  return guarded([&] {
    isobit_tensor& result = required(tensor, "tensor");
    result =
        find_handle<Graph>(graph.handle)
            ->add_placeholder(isobit::contiguous_layout(dtype, required_list(shape, rank, "shape")),
                              is_input);
  });
}

}  // namespace

isobit_status isobit_create_graph(isobit_device device, isobit_graph* graph) {
  return guarded([&] {
    isobit_graph& result = required(graph, "graph");
    result = {add_handle(std::make_shared<Graph>(find_handle<Device>(device.handle)))};
  });
}

isobit_status isobit_destroy_graph(isobit_graph graph) {
  return guarded([&] { remove_handle(HandleKind::graph, graph.handle); });
}

isobit_status isobit_graph_input(isobit_graph graph, isobit_dtype dtype, const int64_t* shape,
                                 uint32_t rank, isobit_tensor* tensor) {
  return add_placeholder(graph, dtype, shape, rank, tensor, true);
}

isobit_status isobit_graph_intermediate(isobit_graph graph, isobit_dtype dtype,
                                        const int64_t* shape, uint32_t rank,
                                        isobit_tensor* tensor) {
  return add_placeholder(graph, dtype, shape, rank, tensor, false);
}

isobit_status isobit_graph_run(isobit_graph graph, const isobit_call* call,
                               const isobit_tensor* inputs, uint32_t input_count,
                               isobit_tensor* outputs, uint32_t output_count) {
  return guarded([&] {
    required(outputs, "outputs");
    Operands operands = operands_of(inputs, input_count);
    find_handle<Graph>(graph.handle)->run(read_call(call), operands, {outputs, output_count});
  });
}

isobit_status isobit_graph_launch(isobit_graph graph, isobit_kernel kernel,
                                  const isobit_tensor* inputs, uint32_t input_count,
                                  const isobit_tensor* outputs, uint32_t output_count) {
  return guarded([&] {
    find_handle<Graph>(graph.handle)
        ->launch(find_handle<Kernel>(kernel.handle),
                 all_of(operands_of(inputs, input_count, outputs, output_count)), input_count);
  });
}

isobit_status isobit_finish_graph(isobit_graph graph, const isobit_tensor* outputs,
                                  uint32_t output_count) {
  return guarded([&] {
    find_handle<Graph>(graph.handle)
        ->finish(all_of(operands_of(nullptr, 0, outputs, output_count)));
  });
}

isobit_status isobit_replay(isobit_graph graph, isobit_queue queue, const isobit_tensor* inputs,
                            uint32_t input_count, const isobit_tensor* outputs,
                            uint32_t output_count) {
  return guarded([&] {
    const auto found = find_handle<Graph>(graph.handle);
    const Operands arguments = operands_of(inputs, input_count, outputs, output_count);
    if (queue.handle == 0) return found->player().run(all_of(arguments), input_count);
    found->player().enqueue(*find_in_process<Queue>(queue.handle), all_of(arguments), input_count);
  });
}

isobit_status isobit_describe_graph(isobit_graph graph, isobit_graph_info* info) {
  return guarded([&] {
    const auto found = find_handle<Graph>(graph.handle);
    const Schedule& schedule = found->player().schedule();
    write_sized(info,
                {.native = found->player().was_native() ? 1U : 0U,
                 .op_count = schedule.recording().nodes.size(),
                 .intermediate_bytes = schedule.unshared_bytes(),
                 .memory_bytes = schedule.arena_bytes() + schedule.record_bytes()},
                "info");
  });
}

isobit_status isobit_graph_to_dot(isobit_graph graph, const char** text) {
  return guarded([&] {
    const char*& result = required(text, "text");
    result = find_handle<Graph>(graph.handle)->dot().c_str();
  });
}
