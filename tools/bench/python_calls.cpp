#include "tools/bench/python_calls.hpp"

#include <cmath>

#include "tools/bench/python_peer.hpp"

namespace isobit::bench {
namespace {

// Enough to hide the request's own time.
constexpr int calls_per_request = 5000;

// The requests are those of peers/calls.py.
Measurement measure_python_call(const Device& device, const Benchmark& /*benchmark*/,
                                const Settings& /*settings*/) {
  try {
    PythonPeer script("calls.py");
    const std::string numpy = "NumPy " + script.ask("open " + device.id());
    const auto side = [&](const std::string& name) {
      const std::string request = "run " + name + " " + std::to_string(calls_per_request);
      return Contender{name, [&script, request] { script.ask(request); }};
    };
    const std::vector<double> seconds = race({side("isobit"), side("numpy")});
    return {seconds[0] / calls_per_request, numpy, seconds[1] / calls_per_request};
  } catch (const Error& error) {
    return {NAN, error.what()};
  }
}

}  // namespace

Benchmark python_call_benchmark() {
  return {.name = "launch/f32/python",
          .op = "add",
          .dtype = ISOBIT_F32,
          .measure = measure_python_call};
}

}  // namespace isobit::bench
