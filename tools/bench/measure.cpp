#include "tools/bench/measure.hpp"

#include <dlfcn.h>

#include <filesystem>

#include "conformance/cases/fill.hpp"
#include "tools/timing.hpp"

namespace isobit::bench {
namespace {

namespace fs = std::filesystem;

constexpr int rounds = 7;
constexpr double round_seconds = 0.02;

// The median time of each. They take turns, so that a drift in the machine's speed hits all alike.
std::vector<double> race(const std::vector<Contender>& contenders) {
  std::vector<std::vector<double>> samples(contenders.size());
  for (int round = 0; round < rounds; ++round) {
    for (size_t index = 0; index < contenders.size(); ++index) {
      // Each turn starts with a warm-up, unless a run is too long to need one.
      if (round == 0 || samples[index].back() < 5 * round_seconds) contenders[index].run();
      for (double spent = 0; spent < round_seconds;) {
        spent += samples[index].emplace_back(tool::seconds_of(contenders[index].run));
      }
      contenders[index].rest();
    }
  }
  std::vector<double> medians;
  std::ranges::transform(samples, std::back_inserter(medians), tool::median);
  return medians;
}

void add_peers(const Device& device, const Workload& workload, std::vector<Contender>& contenders) {
  const isobit_device_info& info = device.info();
  const bool is_nvidia = std::string_view(info.vendor).starts_with("NVIDIA");
  if (!is_nvidia && std::string_view(info.type) != "cpu")
    throw Error(ISOBIT_UNSUPPORTED, "no peer runs on this device");
  const fs::path module = fs::read_symlink("/proc/self/exe").parent_path() / "peers" /
                          (is_nvidia ? "cuda.so" : "cpu.so");
  void* library = dlopen(module.c_str(), RTLD_NOW | RTLD_LOCAL);
  void* entry = library == nullptr ? nullptr : dlsym(library, "isobit_add_peers");
  if (entry == nullptr) throw Error(ISOBIT_UNSUPPORTED, dlerror());
  reinterpret_cast<decltype(isobit_add_peers)*>(entry)(workload, contenders);
}

Workload workload_for(const Device& device, const Benchmark& benchmark, uint32_t threads,
                      Inputs& inputs, uint64_t bytes_moved) {
  const bool has_inputs = !benchmark.inputs.empty();
  const Shape shape = has_inputs ? benchmark.inputs.front() : Shape{benchmark.generated};
  const int64_t count = has_inputs ? element_count(shape) : 0;
  // More threads than cores would only hobble the peer.
  const uint32_t cores = isobit_default_threads();
  Workload workload{
      .work = benchmark.peer_work,
      .batches = shape.front(),
      .size = shape.back(),
      .a = inputs.get(benchmark.dtype, benchmark.positive ? Inputs::positive : 0, count),
      .b = inputs.get(benchmark.dtype, std::min<size_t>(benchmark.inputs.size() - 1, 1), count),
      .threads = static_cast<int>(threads == 0 ? cores : std::min(threads, cores)),
      .gpu = std::stoi(device.id().substr(device.id().find(':') + 1)),
      .op = benchmark.op,
      .dtype = benchmark.dtype};
  if (workload.work == Work::copy) workload.size = static_cast<int64_t>(bytes_moved / 2);
  return workload;
}

}  // namespace

std::span<const std::byte> Inputs::get(Dtype dtype, size_t input, int64_t count) {
  conformance::Array& array = made_[{dtype, input}];
  if (array.size() < count) {
    conformance::Random random(input, "bench");
    const Dtype part = describe(dtype).part;
    const auto fill = input == positive                ? conformance::Fill::positive
                      : conformance::find_format(part) ? conformance::Fill::bell
                                                       : conformance::Fill::bits;
    array = {dtype,
             {count},
             make_input({part, {is_complex(dtype) ? 2 * count : count}, fill}, random).bytes};
  }
  return std::span(array.bytes).first(packed_bytes(contiguous_layout(dtype, Shape{count})));
}

std::vector<Measurement> measure(const Device& device, const Benchmark& benchmark,
                                 const std::vector<Settings>& settings, Inputs& inputs) {
  std::vector<Tensor> tensors;
  std::vector<Layout> layouts;
  uint64_t bytes_moved = 0;
  for (const Shape& shape : benchmark.inputs) {
    const bool is_mask =
        tensors.empty() && find_op(benchmark.op).input_roles[0] == ISOBIT_INPUT_MASK;
    const Dtype dtype = is_mask ? ISOBIT_BOOL : benchmark.dtype;
    tensors.push_back(
        device.upload(dtype,
                      inputs.get(dtype, benchmark.positive ? Inputs::positive : tensors.size(),
                                 element_count(shape)),
                      shape));
    layouts.push_back(tensors.back().layout());
    bytes_moved += packed_bytes(layouts.back());
  }
  const Layout layout = infer(benchmark.op, layouts, settings.front()).front();
  const std::vector<Tensor> outputs{
      device.empty(layout.dtype, {layout.shape, layout.shape + layout.rank})};
  std::vector<Contender> contenders;
  for (const Settings& setting : settings) {
    contenders.push_back(
        {"isobit", [&, kernel = Kernel(device, benchmark.op, tensors, outputs, setting)] {
           kernel.launch(tensors, outputs);
         }});
  }

  Measurement best;
  try {
    add_peers(device,
              workload_for(device, benchmark, settings.front().threads, inputs,
                           bytes_moved + packed_bytes(layout)),
              contenders);
  } catch (const std::exception& error) {
    best.peer = error.what();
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
