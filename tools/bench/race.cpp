#include "tools/bench/race.hpp"

#include <dlfcn.h>
#include <fmt/format.h>

#include <cmath>
#include <cstring>
#include <filesystem>

#include "tools/timing.hpp"

namespace isobit::bench {
namespace {

namespace fs = std::filesystem;

constexpr int rounds = 7;
constexpr double round_seconds = 0.02;
// Past this, three rounds must do.
constexpr double long_race_seconds = 10;

// Loose enough for any order of summation, where the terms are near 1.
template <class T>
void require_agreement(const Contender& peer, const Tensor& output, double tolerance) {
  const std::vector<T> own = output.to_vector<T>();
  const std::vector<std::byte> theirs = peer.result();
  for (size_t at = 0; at < own.size(); ++at) {
    T value;
    std::memcpy(&value, &theirs[at * sizeof value], sizeof value);
    if (std::abs(value - own[at]) <= tolerance * (1 + std::abs(own[at]))) continue;
    throw Error(ISOBIT_UNSUPPORTED, fmt::format("{} gives {} at index {}, but isobit gives {}",
                                                peer.name, value, at, own[at]));
  }
}

}  // namespace

std::vector<double> race(const std::vector<Contender>& contenders) {
  std::vector<std::vector<double>> samples(contenders.size());
  double total = 0;
  for (int round = 0; round < (total < long_race_seconds ? rounds : 3); ++round) {
    for (size_t index = 0; index < contenders.size(); ++index) {
      // Each turn starts with a warm-up, unless a run is too long to need one.
      if (round == 0 || samples[index].back() < 5 * round_seconds) contenders[index].run();
      double spent = 0;
      while (spent < round_seconds)
        spent += samples[index].emplace_back(tool::seconds_of(contenders[index].run));
      total += spent;
      contenders[index].rest();
    }
  }
  std::vector<double> medians;
  std::ranges::transform(samples, std::back_inserter(medians), tool::median);
  return medians;
}

std::vector<Contender> find_peers(const Device& device, const Workload& workload,
                                  const Tensor& output) {
  const isobit_device_info& info = device.info();
  const bool is_nvidia = std::string_view(info.vendor).starts_with("NVIDIA");
  if (!is_nvidia && std::string_view(info.type) != "cpu")
    throw Error(ISOBIT_UNSUPPORTED, "no peer runs on this device");
  const fs::path module = fs::read_symlink("/proc/self/exe").parent_path() / "peers" /
                          (is_nvidia ? "cuda.so" : "cpu.so");
  void* library = dlopen(module.c_str(), RTLD_NOW | RTLD_LOCAL);
  void* entry = library == nullptr ? nullptr : dlsym(library, "isobit_add_peers");
  if (entry == nullptr) throw Error(ISOBIT_UNSUPPORTED, dlerror());
  std::vector<Contender> peers;
  reinterpret_cast<decltype(isobit_add_peers)*>(entry)(workload, peers);
  std::string reason = "no peer takes this work here";
  std::erase_if(peers, [&](const Contender& peer) {
    try {
      peer.run();
      peer.rest();
      if (peer.result && output.dtype() == ISOBIT_F64)
        require_agreement<double>(peer, output, 1e-9);
      if (peer.result && output.dtype() == ISOBIT_F32) require_agreement<float>(peer, output, 1e-2);
      return false;
    } catch (const std::exception& error) {
      reason = error.what();
      return true;
    }
  });
  if (peers.empty()) throw Error(ISOBIT_UNSUPPORTED, reason);
  return peers;
}

}  // namespace isobit::bench
