#include "tools/bench/measure.hpp"

#include <utility>

namespace isobit::bench {
namespace {

Workload workload_for(const Device& device, const Benchmark& benchmark, uint32_t threads,
                      Inputs& inputs, const std::vector<Tensor>& tensors, const Layout& output) {
  const Shape shape =
      benchmark.inputs.empty() ? Shape{benchmark.generated} : benchmark.inputs.front();
  // More threads than cores would only hobble the peer.
  const uint32_t cores = isobit_default_threads();
  Workload workload{
      .work = benchmark.peer_work,
      .batches = shape.front(),
      .size = benchmark.peer_work == Work::sum ? element_count(shape) : shape.back(),
      .a = inputs.usual(benchmark, 0, benchmark.peer_dtype),
      .b = inputs.usual(benchmark, 1, benchmark.peer_dtype),
      .threads = static_cast<int>(threads == 0 ? cores : std::min(threads, cores)),
      .gpu = index_of(device),
      .op = benchmark.op,
      .dtype = benchmark.peer_dtype,
      .output_bytes = packed_bytes(contiguous_layout(benchmark.peer_dtype, shape_of(output))),
      .product = benchmark.product,
      .convolution = benchmark.convolution,
      .constant_b = benchmark.constant_b};
  if (workload.work == Work::copy) {
    uint64_t bytes_moved = packed_bytes(output);
    for (const Tensor& tensor : tensors) bytes_moved += packed_bytes(tensor.layout());
    workload.size = static_cast<int64_t>(bytes_moved / 2);
  }
  if (workload.work == Work::sparse) {
    const MatrixView matrix =
        inputs.matrix(benchmark, benchmark.op == "trsv" || benchmark.op == "ic0");
    workload.offsets = matrix.offsets;
    workload.columns = matrix.columns;
    workload.b = std::exchange(workload.a, matrix.values);
  }
  return workload;
}

std::vector<Tensor> upload_usual(const Device& device, const Benchmark& benchmark, Inputs& inputs) {
  std::vector<Tensor> tensors;
  for (const Shape& shape : benchmark.inputs) {
    const bool is_mask =
        tensors.empty() && find_op(benchmark.op).input_roles[0] == ISOBIT_INPUT_MASK;
    const Dtype dtype = is_mask ? ISOBIT_BOOL : benchmark.dtype;
    tensors.push_back(device.upload(dtype, inputs.usual(benchmark, tensors.size(), dtype), shape));
  }
  if (benchmark.sparse != Sparse::none) {
    const auto [offsets, columns, values] = inputs.matrix(benchmark);
    const Shape entries{std::ssize(columns)};
    tensors.insert(tensors.begin(),
                   {device.upload(ISOBIT_I32, std::as_bytes(offsets), {std::ssize(offsets)}),
                    device.upload(ISOBIT_I32, std::as_bytes(columns), entries),
                    device.upload(benchmark.dtype, values, entries)});
  }
  return tensors;
}

std::vector<Tensor> upload_structured(const Device& device, const Benchmark& benchmark) {
  std::vector<Tensor> tensors;
  for (const Shape& shape : benchmark.inputs) {
    tensors.push_back(
        device.upload(benchmark.dtype, structured_input(benchmark, tensors.size()).bytes, shape));
  }
  return tensors;
}

}  // namespace

std::vector<Measurement> measure(const Device& device, const Benchmark& benchmark,
                                 const std::vector<Settings>& settings, Inputs& inputs) {
  if (benchmark.measure != nullptr) {
    std::vector<Measurement> all;
    for (const Settings& setting : settings)
      all.push_back(benchmark.measure(device, benchmark, setting));
    return all;
  }
  const std::vector<Tensor> usual = upload_usual(device, benchmark, inputs);
  std::vector<Tensor> outputs;
  for (const Layout& layout : infer_from_tensors(benchmark.op, usual, settings.front()))
    outputs.push_back(device.empty(layout.dtype, {layout.shape, layout.shape + layout.rank}));
  std::vector<Contender> contenders;
  const auto add_launches = [&](const char* name, const std::vector<Tensor>& tensors) {
    for (const Settings& setting : settings) {
      const Kernel kernel(device, benchmark.op, tensors, outputs, setting);
      contenders.push_back({name, [=] { kernel.launch(tensors, outputs); }});
    }
  };

  Measurement best;
  if (benchmark.structure != nullptr) {
    add_launches("isobit", upload_structured(device, benchmark));
    add_launches("isobit on bell-shaped input", usual);
  } else {
    add_launches("isobit", usual);
    // The peers' results are held against this run's.
    if (benchmark.peer_work == Work::sparse) contenders.front().run();
    try {
      const Workload workload = workload_for(device, benchmark, settings.front().threads, inputs,
                                             usual, outputs.back().layout());
      std::ranges::move(find_peers(device, workload, outputs.back()),
                        std::back_inserter(contenders));
    } catch (const std::exception& error) {
      best.peer = error.what();
    }
  }
  const std::vector<double> seconds = race(contenders);
  for (size_t peer = settings.size(); peer < contenders.size(); ++peer) {
    if (seconds[peer] <= best.peer_seconds.value_or(seconds[peer]))
      best = {0, contenders[peer].name, seconds[peer]};
  }
  std::vector<Measurement> measurements(settings.size(), best);
  for (size_t index = 0; index < settings.size(); ++index)
    measurements[index].seconds = seconds[index];
  return measurements;
}

}  // namespace isobit::bench
