/* The extension "isobit.graphs": many launches as one, which the plugin may capture or fuse.
 * Without it, the host replays a graph launch by launch. Every function is required.
 *
 * `queue` is NULL exactly if the plugin lacks "isobit.queues". */
#ifndef ISOBIT_EXTENSIONS_GRAPHS_H
#define ISOBIT_EXTENSIONS_GRAPHS_H

#include <isobit/plugin/request.h>
#include <isobit/status.h>

#define ISOBIT_GRAPHS_EXTENSION "isobit.graphs"
#define ISOBIT_GRAPHS_VERSION 1u

/* In `last_readers`: the application can read this output once the graph has run. */
#define ISOBIT_READ_AFTER_GRAPH UINT64_MAX

typedef struct isobit_plugin_graph isobit_plugin_graph;

/* One launch of a graph. */
typedef struct isobit_graph_node {
  uint32_t size;
  uint32_t reserved;
  isobit_plugin_kernel* kernel;
  const isobit_arguments* arguments; /* They name no queue. */
  /* One for each output: the index of a node, this one or a later, after which nothing reads what
   * it holds. If the nodes up to that one get its values in another way, it need not be written. */
  const uint64_t* last_readers;
} isobit_graph_node;

typedef struct isobit_graphs_extension {
  uint32_t size;
  uint32_t reserved;

  /* Makes a graph of the nodes, in this order, and runs nothing. `count` is at least 1. Copy what
   * is needed of the nodes. Intermediates share memory, so a node's output may overlap, in any way,
   * an input of the node before: check that before fusing the two. Another thread may be using
   * `queue`. ISOBIT_UNSUPPORTED leaves this graph to the host. The host owns the graph until
   * `destroy`. The kernels outlive it; the queue and the memory need not. */
  isobit_status (*create)(isobit_plugin_device* device, isobit_plugin_queue* queue,
                          const isobit_graph_node* const* nodes, uint64_t count,
                          isobit_plugin_graph** graph);
  /* Adds it to the queue that it was made for, with the bits of the single launches. With no queue,
   * returns when it has run or a node has failed, and several threads may launch it at once. Each
   * of its memory handles is alive, but may have been released and allocated again since. */
  isobit_status (*launch)(isobit_plugin_graph* graph, isobit_plugin_queue* queue);
  void (*destroy)(isobit_plugin_graph* graph);
} isobit_graphs_extension;

#endif
