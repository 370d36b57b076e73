#include "tools/bench/models.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <cmath>
#include <thread>

#include "examples/vit/network.hpp"
#include "examples/vit/seeded.hpp"
#include "tools/bench/python_peer.hpp"

namespace isobit::bench {
namespace {

Benchmark vit_benchmark(const std::string& size, const vit::Architecture& sizes, int64_t batch) {
  return {.name = "vit/f32/" + size,
          .op = "matmul",
          .dtype = ISOBIT_F32,
          .inputs = {{batch, vit::channels, sizes.image.height, sizes.image.width}},
          .measure = measure_model,
          .model = &sizes,
          .slow_on_cpus = batch > 1};
}

std::string torch_device(const Device& device) {
  if (std::string_view(device.info().vendor).starts_with("NVIDIA"))
    return fmt::format("cuda:{}", index_of(device));
  if (std::string_view(device.info().type) == "cpu") return "cpu";
  throw Error(ISOBIT_UNSUPPORTED, "no peer runs on this device");
}

// A peer that computes something else, or in less precision, does not race.
void require_same_logits(const std::string& peer, const std::string& theirs, const Tensor& logits) {
  const char* rest = theirs.c_str();
  for (const float own : logits.to_vector<float>()) {
    char* end = nullptr;
    const float value = std::strtof(rest, &end);
    if (end == std::exchange(rest, end) || !(std::abs(value - own) <= 2e-4F)) {
      throw Error(ISOBIT_UNSUPPORTED,
                  fmt::format("{} gives a logit of {}, but isobit gives {}", peer, value, own));
    }
  }
}

// The requests are those of peers/vit.py.
std::vector<Contender> pytorch_contenders(const Device& device, const vit::Architecture& sizes,
                                          uint32_t threads,
                                          const std::map<std::string, Tensor>& tensors,
                                          const Tensor& logits) {
  const std::string place = torch_device(device);
  const auto peer = std::make_shared<PythonPeer>("vit.py");
  // More threads than cores would only hobble the peer.
  const uint32_t cores = isobit_default_threads();
  const std::string version =
      peer->ask(fmt::format("open {} {}", place, threads == 0 ? cores : std::min(threads, cores)));
  for (const auto& [name, tensor] : tensors) {
    peer->ask(fmt::format("tensor {} {}", name, fmt::join(tensor.shape(), " ")), tensor.to_bytes());
  }
  peer->ask(fmt::format("build {} {} {}", sizes.layers, sizes.heads, sizes.epsilon));
  std::vector<Contender> contenders;
  for (const std::string attention : {"fused", "plain"}) {
    Contender& added = contenders.emplace_back(
        Contender{fmt::format("PyTorch {} with {} attention", version, attention),
                  [=] { peer->ask("run " + attention); }});
    // OpenMP's threads spin for up to 200 ms after their work.
    if (place == "cpu")
      added.rest = [] { std::this_thread::sleep_for(std::chrono::milliseconds(220)); };
    added.run();
    require_same_logits(added.name, peer->ask("logits"), logits);
    added.rest();
  }
  return contenders;
}

}  // namespace

std::vector<Benchmark> list_models() {
  std::vector all{vit_benchmark("tiny", vit::tiny_architecture, 1)};
  for (const int64_t batch : {1, 8, 64})
    all.push_back(vit_benchmark(fmt::format("batch-{}", batch), vit::full_architecture, batch));
  return all;
}

Measurement measure_model(const Device& device, const Benchmark& benchmark,
                          const Settings& settings) {
  const vit::Architecture& sizes = *benchmark.model;
  const int64_t batch = benchmark.inputs.front().front();
  const Device cpu = open("cpu");
  const vit::Model seeded = vit::seeded_model(cpu, sizes);
  std::map<std::string, Tensor> tensors{{"pixels", vit::seeded_pixels(cpu, sizes.image, batch)}};
  const auto keep_for_peer = [&](const std::string& name, const Shape& shape) {
    return tensors[name] = seeded.weights(name, shape);
  };
  const Graph network =
      vit::record_network(device, {sizes, keep_for_peer}, batch,
                          {benchmark.dtype, settings.mode, settings.threads, settings.chunk});
  const std::vector inputs{vit::copy_to(device, tensors.at("pixels"))};
  const std::vector outputs{device.empty(ISOBIT_F32, {batch, sizes.classes})};
  std::vector<Contender> contenders{{"isobit", [&] { network.replay(inputs, outputs); }}};
  contenders.front().run();

  Measurement result;
  try {
    std::ranges::move(pytorch_contenders(device, sizes, settings.threads, tensors, outputs.front()),
                      std::back_inserter(contenders));
  } catch (const Error& error) {
    result.peer = error.what();
  }
  const std::vector<double> seconds = race(contenders);
  for (size_t peer = 1; peer < contenders.size(); ++peer) {
    if (seconds[peer] <= result.peer_seconds.value_or(seconds[peer]))
      result = {0, contenders[peer].name, seconds[peer]};
  }
  result.seconds = seconds.front();
  return result;
}

}  // namespace isobit::bench
