/* A backend with only the ten required functions, which takes no strides but in `copy`. It has f32
 * `copy`, `add` and a vendor op. Macros give it one fault each. */
#include <isobit/plugin.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#ifndef NAME
#define NAME "toy"
#endif
#ifndef MAJOR
#define MAJOR ISOBIT_ABI_MAJOR
#endif
#ifndef SIZE
#define SIZE ISOBIT_SIZE_THROUGH(isobit_plugin, destroy)
#endif

static const isobit_host* host;

struct isobit_plugin_kernel {
  char op; /* Its first letter. */
  int64_t count;
  isobit_layout input;
  isobit_layout output;
};

#ifdef CHANGES_ROUNDING
#include <fenv.h>
__attribute__((constructor)) static void change_rounding(void) { fesetround(FE_UPWARD); }
#endif

static isobit_status describe(isobit_device_sink sink, void* context) {
#ifdef MISSING_SYMBOL
  extern void defined_nowhere(void);
  defined_nowhere();
#endif
  const isobit_device_info info = {sizeof info, 0, "Toy", "isobit", "accelerator", "none"};
  sink(context, &info);
  return ISOBIT_OK;
}

static isobit_status open_device(uint32_t index, const isobit_option* options, uint32_t count,
                                 isobit_plugin_device** device) {
  *device = NULL;
  return count == 0 ? ISOBIT_OK : host->fail(ISOBIT_INVALID_ARGUMENT, "takes no option");
}

static void close_device(isobit_plugin_device* device) {}

static isobit_status allocate(isobit_plugin_device* device, uint64_t bytes,
                              isobit_plugin_memory** memory) {
  *memory = bytes >> 40 == 0 ? malloc(bytes) : NULL;
  return *memory != NULL ? ISOBIT_OK : host->fail(ISOBIT_OUT_OF_MEMORY, "malloc failed");
}

static void release(isobit_plugin_device* device, isobit_plugin_memory* memory) { free(memory); }

static isobit_status write_memory(isobit_plugin_device* device, isobit_plugin_memory* memory,
                                  uint64_t offset, const void* source, uint64_t bytes) {
  memcpy((char*)memory + offset, source, bytes);
  return ISOBIT_OK;
}

static isobit_status read_memory(isobit_plugin_device* device, isobit_plugin_memory* memory,
                                 uint64_t offset, void* target, uint64_t bytes) {
  memcpy(target, (char*)memory + offset, bytes);
  return ISOBIT_OK;
}

static isobit_status prepare(isobit_plugin_device* device, const isobit_request* request,
                             isobit_plugin_kernel** kernel, uint64_t* workspace_bytes) {
  const int known = strcmp(request->op, "copy") == 0 || strcmp(request->op, "add") == 0 ||
                    strcmp(request->op, "toy.negate") == 0;
  if (!known || request->inputs[0].dtype != ISOBIT_F32 || request->attribute_count != 0) {
    return host->fail(ISOBIT_UNSUPPORTED, "a toy cannot do that");
  }
  isobit_plugin_kernel* made = malloc(sizeof *made);
  if (made == NULL) return host->fail(ISOBIT_OUT_OF_MEMORY, "malloc failed");
  *made = (isobit_plugin_kernel){request->op[0], 1, request->inputs[0], request->outputs[0]};
  for (uint32_t axis = 0; axis < made->output.rank; ++axis) made->count *= made->output.shape[axis];
  *kernel = made;
  *workspace_bytes = 0;
  return ISOBIT_OK;
}

static float* floats(isobit_binding binding) {
  return (float*)((char*)binding.memory + binding.offset);
}

static int64_t offset_of(const isobit_layout* layout, int64_t index) {
  int64_t offset = 0;
  for (uint32_t axis = layout->rank; axis-- > 0; index /= layout->shape[axis]) {
    offset += index % layout->shape[axis] * layout->strides[axis];
  }
  return offset;
}

static float add(float a, float b) {
  const float sum = a + b;
#ifdef FLUSHES_SUBNORMALS
  if (fabsf(sum) < 0x1p-126F) return 0;
#endif
  return isnan(sum) ? NAN : sum;
}

static isobit_status launch(isobit_plugin_kernel* kernel, const isobit_arguments* arguments) {
  const float* input = floats(arguments->inputs[0]);
  float* output = floats(arguments->outputs[0]);
  for (int64_t at = 0; at < kernel->count; ++at) {
    if (kernel->op == 'a') output[at] = add(input[at], floats(arguments->inputs[1])[at]);
    if (kernel->op == 't') output[at] = -input[at];
    if (kernel->op == 'c')
      output[offset_of(&kernel->output, at)] = input[offset_of(&kernel->input, at)];
  }
#ifdef WRITES_PAST_THE_END
  if (kernel->op == 'a') output[kernel->count] = 0;
#endif
  return ISOBIT_OK;
}

static void destroy(isobit_plugin_kernel* kernel) { free(kernel); }

const isobit_plugin* isobit_plugin_entry(const isobit_host* given) {
  static const isobit_plugin table = {
      SIZE,        MAJOR,        0,        NAME,    "1",          describe,
      open_device, close_device, allocate, release, write_memory, read_memory,
      prepare,     launch,       destroy};
  host = given;
  return &table;
}
