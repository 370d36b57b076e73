/* The extension "isobit.graphs": many launches as one. It needs "isobit.queues". Without it, the
 * host replays a graph launch by launch. Every function is required. */
#ifndef ISOBIT_EXTENSIONS_GRAPHS_H
#define ISOBIT_EXTENSIONS_GRAPHS_H

#include <isobit/plugin/request.h>
#include <isobit/status.h>

#define ISOBIT_GRAPHS_EXTENSION "isobit.graphs"
#define ISOBIT_GRAPHS_VERSION 1u

typedef struct isobit_plugin_graph isobit_plugin_graph;

typedef struct isobit_graphs_extension {
  uint32_t size;
  uint32_t reserved;

  /* Makes a graph of the launches of kernels[i] with arguments[i], in this order, and runs nothing.
   * `count` is at least 1, and no argument names a queue. Another thread may be using `queue`.
   * ISOBIT_UNSUPPORTED leaves this graph to the host. The host owns the graph until `destroy`. The
   * kernels outlive it; the queue and the memory need not. */
  isobit_status (*create)(isobit_plugin_queue* queue, isobit_plugin_kernel* const* kernels,
                          const isobit_arguments* const* arguments, uint64_t count,
                          isobit_plugin_graph** graph);
  /* Adds it to the queue that it was made for, with the bits of the single launches. Each of its
   * memory handles is alive, but may have been released and allocated again since. */
  isobit_status (*launch)(isobit_plugin_graph* graph, isobit_plugin_queue* queue);
  void (*destroy)(isobit_plugin_graph* graph);
} isobit_graphs_extension;

#endif
