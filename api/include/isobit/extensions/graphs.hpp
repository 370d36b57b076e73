// "isobit.graphs" for a plugin in C++. Each member keeps the contract of its namesake.
#pragma once

#include <isobit/extensions/graphs.h>

#include <isobit/extensions/queues.hpp>

namespace isobit::plugin {

class Graph {
 public:
  virtual ~Graph() = default;
  virtual void launch(Queue& queue) = 0;
};

struct Launch {
  const Kernel* kernel;
  isobit_arguments arguments;
};

// The base class of a queue, not of a device.
class Graphs : public Queue {
 public:
  static constexpr const char* name = ISOBIT_GRAPHS_EXTENSION;
  static constexpr uint32_t version = ISOBIT_GRAPHS_VERSION;

  virtual std::unique_ptr<Graph> create_graph(std::span<const Launch> launches) = 0;

  template <class Backend>
  static const isobit_graphs_extension* table() {
    using namespace detail;
    static constexpr isobit_graphs_extension functions{
        .size = sizeof functions,
        .reserved = 0,
        .create =
            [](isobit_plugin_queue* queue, isobit_plugin_kernel* const* kernels,
               const isobit_arguments* const* arguments, uint64_t count,
               isobit_plugin_graph** graph) {
              return guarded([&] {
                std::vector<Launch> launches;
                for (uint64_t at = 0; at < count; ++at) {
                  launches.push_back(
                      {&from_handle<Kernel>(kernels[at]), read_sized(arguments[at])});
                }
                hand_over(dynamic_cast<Graphs&>(from_handle<Queue>(queue)).create_graph(launches),
                          graph);
              });
            },
        .launch =
            [](isobit_plugin_graph* graph, isobit_plugin_queue* queue) {
              return guarded([&] { from_handle<Graph>(graph).launch(from_handle<Queue>(queue)); });
            },
        .destroy = destroy<Graph>};
    return &functions;
  }
};

}  // namespace isobit::plugin
