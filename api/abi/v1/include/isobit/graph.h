/* Graphs: ops that are recorded once and replayed, with the bits of single launches.
 *
 * A graph's inputs and intermediates are placeholders: tensors with no contents, of which views can
 * be taken as of any other. isobit_run and isobit_launch record their op, instead of running it, if
 * one of its tensors is a placeholder, or lies in a buffer that the unfinished graph writes. Any
 * other tensor that a recorded op uses, such as a weight, is kept alive, and is read or written in
 * place at each replay.
 *
 * Ops take effect in the order in which they were recorded. */
#ifndef ISOBIT_GRAPH_H
#define ISOBIT_GRAPH_H

#include <isobit/queue.h>

typedef struct isobit_graph {
  uint64_t handle;
} isobit_graph;

/* The caller owns the handle, and may destroy it while replays are pending. */
ISOBIT_EXPORT isobit_status isobit_create_graph(isobit_device device, isobit_graph* graph);
ISOBIT_EXPORT isobit_status isobit_destroy_graph(isobit_graph graph);

/* Placeholders in C order: the next input, and an intermediate for ops to write to. The caller owns
 * their buffers, and may release them at any time. */
ISOBIT_EXPORT isobit_status isobit_graph_input(isobit_graph graph, isobit_dtype dtype,
                                               const int64_t* shape, uint32_t rank,
                                               isobit_tensor* tensor);
ISOBIT_EXPORT isobit_status isobit_graph_intermediate(isobit_graph graph, isobit_dtype dtype,
                                                      const int64_t* shape, uint32_t rank,
                                                      isobit_tensor* tensor);

/* As isobit_run and isobit_launch, but they record also an op that has no placeholder. */
ISOBIT_EXPORT isobit_status isobit_graph_run(isobit_graph graph, const isobit_call* call,
                                             const isobit_tensor* inputs, uint32_t input_count,
                                             isobit_tensor* outputs, uint32_t output_count);
ISOBIT_EXPORT isobit_status isobit_graph_launch(isobit_graph graph, isobit_kernel kernel,
                                                const isobit_tensor* inputs, uint32_t input_count,
                                                const isobit_tensor* outputs,
                                                uint32_t output_count);

/* Ends the recording, and names what a replay gives back: any tensors, as they are at the end. */
ISOBIT_EXPORT isobit_status isobit_finish_graph(isobit_graph graph, const isobit_tensor* outputs,
                                                uint32_t output_count);

/* The tensors are in C order, with the dtypes and shapes recorded, in any buffers. What a replay
 * writes must overlap nothing else that it uses. With a zero `queue`, returns when the outputs are
 * written. Several threads and queues may replay one graph at once. */
ISOBIT_EXPORT isobit_status isobit_replay(isobit_graph graph, isobit_queue queue,
                                          const isobit_tensor* inputs, uint32_t input_count,
                                          const isobit_tensor* outputs, uint32_t output_count);

typedef struct isobit_graph_info {
  uint32_t size;
  uint32_t native; /* 1 if the latest replay was one launch of the device's own graph. */
  uint64_t op_count;
  uint64_t intermediate_bytes; /* Of the intermediates and workspaces, if none shared memory. */
  uint64_t memory_bytes;       /* What they do take. */
} isobit_graph_info;

/* Of a finished graph. Set `size` first. */
ISOBIT_EXPORT isobit_status isobit_describe_graph(isobit_graph graph, isobit_graph_info* info);

/* A finished graph in Graphviz's language. The text lives as long as the handle. */
ISOBIT_EXPORT isobit_status isobit_graph_to_dot(isobit_graph graph, const char** text);

#endif
