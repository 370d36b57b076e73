#include <isobit/call.h>

#include "host/graphs/graph.hpp"
#include "host/run.hpp"

using namespace isobit::host;

isobit_status isobit_infer(const isobit_call* call, const isobit_layout* inputs,
                           uint32_t input_count, isobit_layout* outputs, uint32_t output_count) {
  return guarded([&] {
    required(outputs, "outputs");
    std::ranges::copy(
        infer(read_call(call), required_list(inputs, input_count, "inputs"), output_count),
        outputs);
  });
}

isobit_status isobit_infer_from_tensors(const isobit_call* call, const isobit_tensor* inputs,
                                        uint32_t input_count, isobit_layout* outputs,
                                        uint32_t output_count) {
  return guarded([&] {
    required(outputs, "outputs");
    std::ranges::copy(
        infer(read_call(call), all_of(operands_of(inputs, input_count)), output_count), outputs);
  });
}

isobit_status isobit_run(isobit_device device, const isobit_call* call, const isobit_tensor* inputs,
                         uint32_t input_count, isobit_tensor* outputs, uint32_t output_count) {
  return guarded([&] {
    required(outputs, "outputs");
    Operands operands = operands_of(inputs, input_count);
    const auto found = find_handle<Device>(device.handle);
    if (const std::shared_ptr<Graph> graph = Graph::recording(all_of(operands))) {
      found->require_same(*graph->device(), "the graph", "the call");
      return graph->run(read_call(call), operands, {outputs, output_count});
    }
    run(found, read_call(call), operands, output_count);
    publish(all_of(operands).last(output_count), {outputs, output_count});
  });
}

isobit_status isobit_prepare(isobit_device device, const isobit_call* call,
                             const isobit_tensor* inputs, uint32_t input_count,
                             const isobit_tensor* outputs, uint32_t output_count,
                             isobit_kernel* kernel) {
  return guarded([&] {
    isobit_kernel& result = required(kernel, "kernel");
    const isobit_call checked = read_call(call);
    const size_t pattern_inputs = is_sparse_op(checked.op) ? 2 : 0;
    std::vector<View> operands;
    for (const isobit_tensor& input : required_list(inputs, input_count, "inputs")) {
      const bool is_read =
          operands.size() < pattern_inputs || is_constant(checked, operands.size());
      operands.push_back(is_read ? View::of(input) : View{.layout = input.layout});
    }
    const std::shared_ptr<KnownPattern> known = pattern_of(checked, operands);
    for (const isobit_tensor& output : required_list(outputs, output_count, "outputs")) {
      operands.push_back({.layout = output.layout});
    }
    result = {
        add_handle(std::make_shared<Kernel>(find_handle<Device>(device.handle), checked, operands,
                                            input_count, known ? known->pattern() : nullptr))};
  });
}

isobit_status isobit_launch(isobit_kernel kernel, const isobit_tensor* inputs, uint32_t input_count,
                            const isobit_tensor* outputs, uint32_t output_count) {
  return guarded([&] {
    const Operands operands = operands_of(inputs, input_count, outputs, output_count);
    const auto found = find_handle<Kernel>(kernel.handle);
    if (const std::shared_ptr<Graph> graph = Graph::recording(all_of(operands))) {
      return graph->launch(found, all_of(operands), input_count);
    }
    found->launch(all_of(operands), input_count);
  });
}

isobit_status isobit_destroy_kernel(isobit_kernel kernel) {
  return guarded([&] { remove_handle(HandleKind::kernel, kernel.handle); });
}
