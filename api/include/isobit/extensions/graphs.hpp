// "isobit.graphs" for a plugin in C++. Each member keeps the contract of its namesake.
//
// A plugin with queues derives its queue from Graphs. One without derives its device from
// SynchronousGraphs. Either class is then named to the table.
#pragma once

#include <isobit/extensions/graphs.h>

#include <isobit/extensions/queues.hpp>

namespace isobit::plugin {

// An isobit_graph_node. Its arrays are valid during create_graph only.
struct Launch {
  const Kernel* kernel;
  isobit_arguments arguments;
  const uint64_t* last_readers;
};

namespace detail {

inline std::vector<Launch> read_nodes(const isobit_graph_node* const* nodes, uint64_t count) {
  std::vector<Launch> launches;
  for (const isobit_graph_node* raw : std::span(nodes, count)) {
    const isobit_graph_node node = read_sized(raw);
    launches.push_back(
        {&from_handle<Kernel>(node.kernel), read_sized(node.arguments), node.last_readers});
  }
  return launches;
}

}  // namespace detail

class Graph {
 public:
  virtual ~Graph() = default;
  virtual void launch(Queue& queue) = 0;
};

class Graphs : public Queue {
 public:
  static constexpr const char* name = ISOBIT_GRAPHS_EXTENSION;
  static constexpr uint32_t version = ISOBIT_GRAPHS_VERSION;

  virtual std::unique_ptr<Graph> create_graph(std::span<const Launch> launches) = 0;

  template <class Backend>
  [[gnu::visibility("hidden")]] static const isobit_graphs_extension* table() {
    using namespace detail;
    static constexpr isobit_graphs_extension functions{
        .size = sizeof functions,
        .reserved = 0,
        .create =
            [](isobit_plugin_device*, isobit_plugin_queue* queue,
               const isobit_graph_node* const* nodes, uint64_t count, isobit_plugin_graph** graph) {
              return guarded([&] {
                if (queue == nullptr) {
                  throw Error(ISOBIT_INTERNAL, "a plugin without queues needs SynchronousGraphs");
                }
                auto& own = dynamic_cast<Graphs&>(from_handle<Queue>(queue));
                hand_over(own.create_graph(read_nodes(nodes, count)), graph);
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

class SynchronousGraph {
 public:
  virtual ~SynchronousGraph() = default;
  virtual void launch() const = 0;
};

class SynchronousGraphs {
 public:
  static constexpr const char* name = ISOBIT_GRAPHS_EXTENSION;
  static constexpr uint32_t version = ISOBIT_GRAPHS_VERSION;

  virtual ~SynchronousGraphs() = default;
  virtual std::unique_ptr<SynchronousGraph> create_graph(std::span<const Launch> launches) = 0;

  template <class Backend>
  [[gnu::visibility("hidden")]] static const isobit_graphs_extension* table() {
    using namespace detail;
    static constexpr isobit_graphs_extension functions{
        .size = sizeof functions,
        .reserved = 0,
        .create =
            [](isobit_plugin_device* device, isobit_plugin_queue* queue,
               const isobit_graph_node* const* nodes, uint64_t count, isobit_plugin_graph** graph) {
              return guarded([&] {
                if (queue != nullptr) {
                  throw Error(ISOBIT_INTERNAL, "a plugin with queues needs Graphs");
                }
                auto& own = part_of<SynchronousGraphs>(device);
                hand_over(own.create_graph(read_nodes(nodes, count)), graph);
              });
            },
        .launch =
            [](isobit_plugin_graph* graph, isobit_plugin_queue*) {
              return guarded([&] { from_handle<SynchronousGraph>(graph).launch(); });
            },
        .destroy = destroy<SynchronousGraph>};
    return &functions;
  }
};

}  // namespace isobit::plugin
