/* An application as it was written for version 1. It prints what it learns of the plugin that its
 * argument names, and of `cpu`. */
#include <isobit/isobit.h>
#include <stdio.h>

#include "fence.h"

#define GIVEN(type, ...) ((type*)fenced(&(type){0, __VA_ARGS__}, sizeof(type)))
#define WANTED(type) GIVEN(type, 0)

static void must(isobit_status status) {
  if (status == ISOBIT_OK) return;
  fprintf(stderr, "%s\n", isobit_last_error());
  exit(1);
}

/* The library says how much of a struct it has filled, and leaves the rest alone. */
static void check_filled(const void* filled, size_t own_size) {
  const size_t given = own_size + (asked_for("longer") ? FUTURE_BYTES : 0);
  uint32_t size;
  memcpy(&size, filled, sizeof size);
  if (size < own_size || size > given) abort();
  for (size_t at = size; at < given; ++at) {
    if (((const unsigned char*)filled)[at] != FUTURE_FILL) abort();
  }
}

static void describe(isobit_device device) {
  const isobit_device_info* info;
  must(isobit_describe_device(device, NULL, &info));
  printf("device: %s, driver '%s'\n", info->name, info->driver);

  isobit_bound* bound = WANTED(isobit_bound);
  must(isobit_declared_bound(device, "sum", ISOBIT_F32, bound));
  check_filled(bound, sizeof *bound);
  printf("bound: dtype %u, %u ulp\n", bound->accumulator, bound->ulp_limit);

  isobit_native_info* native = WANTED(isobit_native_info);
  if (isobit_describe_native(device, native) == ISOBIT_UNSUPPORTED) return;
  check_filled(native, sizeof *native);
  printf("native: %s, DLPack type %d\n", native->api, native->dlpack_type);
}

static void replay_on_a_queue(isobit_device device) {
  const int64_t shape[] = {2};
  uint32_t values[] = {3, 0x80000001u};
  const isobit_call* add = GIVEN(isobit_call, .op = "add");
  isobit_graph graph;
  isobit_queue queue;
  isobit_tensor twice[2], sum, input, output;
  must(isobit_create_graph(device, &graph));
  must(isobit_graph_input(graph, ISOBIT_U32, shape, 1, &twice[0]));
  twice[1] = twice[0];
  must(isobit_run(device, add, twice, 2, &sum, 1));
  must(isobit_finish_graph(graph, &sum, 1));
  must(isobit_create_tensor(device, ISOBIT_U32, shape, 1, values, &input));
  must(isobit_create_tensor(device, ISOBIT_U32, shape, 1, NULL, &output));
  must(isobit_create_queue(device, &queue));
  must(isobit_replay(graph, queue, &input, 1, &output, 1));
  must(isobit_destroy_queue(queue));
  must(isobit_read_tensor(&output, values, sizeof values));

  isobit_graph_info* info = WANTED(isobit_graph_info);
  isobit_memory_statistics* memory = WANTED(isobit_memory_statistics);
  must(isobit_describe_graph(graph, info));
  must(isobit_query_memory(device, memory));
  check_filled(info, sizeof *info);
  check_filled(memory, sizeof *memory);
  printf("graph: %d op gives %u %u, memory %s\n", (int)info->op_count, values[0], values[1],
         memory->used_bytes > 0 && memory->limit_bytes == ISOBIT_NO_LIMIT ? "in use" : "wrong");
}

static void solve(isobit_device device) {
  const int32_t offsets[] = {0, 1, 2}, columns[] = {0, 1};
  const double entries[] = {2, 8};
  const int64_t shape[] = {2};
  double values[] = {1, 1};
  isobit_csr matrix;
  isobit_tensor b, x;
  must(isobit_create_csr(
      device,
      GIVEN(isobit_csr_source, ISOBIT_I32, ISOBIT_F64, 0, 2, 2, 2, offsets, columns, entries),
      &matrix));
  must(isobit_create_tensor(device, ISOBIT_F64, shape, 1, values, &b));
  isobit_solve_result* result = WANTED(isobit_solve_result);
  must(isobit_solve(&matrix, &b,
                    GIVEN(isobit_solve_options, .method = "cg", .preconditioner = "jacobi"), &x,
                    result));
  check_filled(result, sizeof *result);
  must(isobit_read_tensor(&x, values, sizeof values));
  printf("solve: %s %s at %g %g\n", result->method, result->outcome_name, values[0], values[1]);
}

int main(int count, char** words) {
  const isobit_plugin_info* plugin;
  const isobit_op_info* op;
  isobit_device device, cpu;
  if (isobit_abi_minor() > UINT16_MAX) abort();
  must(isobit_load_plugin(count > 1 ? words[1] : "", &plugin));
  must(isobit_open(plugin->name, NULL, 0, &device));
  describe(device);
  replay_on_a_queue(device);
  must(isobit_open("cpu", NULL, 0, &cpu));
  solve(cpu);
  must(isobit_find_op("matmul", &op));
  printf("catalogue: %s needs %u inputs\n", op->name, op->required_input_count);
  return 0;
}
