// What the tests of queues, graphs and memory share.
#pragma once

#include <cstdlib>
#include <sstream>

#include "host/tests/plugins/simulation.hpp"
#include "testing/catch.hpp"

namespace isobit::testing {

using simulated::Control;
using Floats = std::vector<float>;

// Those that ISOBIT_TEST_DEVICES lists with commas; the CPU by default.
inline std::vector<std::string> real_ids() {
  const char* listed = std::getenv("ISOBIT_TEST_DEVICES");
  std::istringstream text(listed == nullptr ? "cpu" : listed);
  std::vector<std::string> ids;
  for (std::string id; std::getline(text, id, ',');) ids.push_back(id);
  return ids;
}

// A simulated device, with a way to hold its queues up. It is left as new.
class Simulation {
 public:
  explicit Simulation(const std::string& name)
      : control(simulated::load(name)), device(open(name)) {}
  Simulation(const Simulation&) = delete;
  Simulation& operator=(const Simulation&) = delete;
  ~Simulation() {
    control.with([](Control& own) { own.recovers = true; });
    go_on();
    isobit_limit_memory(device.raw(), ISOBIT_NO_LIMIT);
    isobit_reset(device.raw());
  }

  void hold(const Queue& queue) const {
    control.with([](Control& own) { own.is_holding = true; });
    const Tensor x = floats(device, {0});
    const Tensor y = floats(device, {0});
    queue.launch(Kernel(device, "simulated.hold", {x}, {y}), {x}, {y});
  }
  void go_on() const {
    control.with([](Control& own) { own.is_holding = false; });
  }
  void unplug() const {
    control.with([](Control& own) { ++own.losses; });
  }
  // Fails with the lowest negative element's index.
  void check_signs(const Queue& queue, const Floats& values) const {
    const Tensor x = floats(device, values);
    const Tensor y = floats(device, values);
    queue.launch(Kernel(device, "simulated.positive", {x}, {y}), {x}, {y});
  }

  Control& control;
  Device device;
};

}  // namespace isobit::testing

#define EACH_SIMULATION GENERATE(as<std::string>(), "simulated", "simulated_plain")
#define EACH_REAL_DEVICE GENERATE(from_range(real_ids()))
