/* The isobit backend "minimal". Its device is this processor, one element at a time. */
#include <isobit/plugin.h>
#include <isobit/plugin/elements.h>
#include <isobit/scalar.h>
#include <stdlib.h>

#define MOST_INPUTS 3

static const isobit_host* host;

typedef struct Op {
  const char* name;
  /* The bits of the output that comes `index`th in C order. */
  uint64_t (*compute)(const isobit_plugin_kernel* kernel, char* const* inputs, int64_t index);
  uint64_t (*scalar)(isobit_dtype dtype, uint64_t a, uint64_t b);
  bool floats_only;
} Op;

struct isobit_plugin_kernel {
  const Op* op;
  uint32_t input_count;
  isobit_layout inputs[MOST_INPUTS];
  isobit_layout output;
};

static uint64_t element(const isobit_layout* layout, const char* first, int64_t index) {
  return isobit_read_element(layout->dtype, first, isobit_element_place(layout, index));
}

static uint64_t copy(const isobit_plugin_kernel* kernel, char* const* inputs, int64_t index) {
  return element(&kernel->inputs[0], inputs[0], index);
}

/* The host has broadcast both inputs to the output's shape. */
static uint64_t binary(const isobit_plugin_kernel* kernel, char* const* inputs, int64_t index) {
  return kernel->op->scalar(kernel->inputs[0].dtype, element(&kernel->inputs[0], inputs[0], index),
                            element(&kernel->inputs[1], inputs[1], index));
}

/* a is batch x rows x terms, b is batch x terms x columns, and a bias has the output's shape. */
static uint64_t matmul(const isobit_plugin_kernel* kernel, char* const* inputs, int64_t index) {
  const isobit_layout *a = &kernel->inputs[0], *b = &kernel->inputs[1], *bias = &kernel->inputs[2];
  const int64_t rows = a->shape[a->rank - 2], terms = a->shape[a->rank - 1];
  const int64_t columns = b->shape[b->rank - 1], row = index / columns, batch = row / rows;
  int64_t in_a = isobit_element_place(a, row * terms);
  int64_t in_b = isobit_element_place(b, batch * terms * columns + index % columns);
  isobit_sum sum;
  isobit_sum_clear(&sum);
  for (int64_t term = 0; term < terms; ++term) {
    isobit_sum_add_product(&sum, a->dtype, isobit_read_element(a->dtype, inputs[0], in_a),
                           isobit_read_element(b->dtype, inputs[1], in_b));
    in_a += a->strides[a->rank - 1];
    in_b += b->strides[b->rank - 2];
  }
  if (kernel->input_count == 3) isobit_sum_add(&sum, bias->dtype, element(bias, inputs[2], index));
  return isobit_sum_round(&sum, kernel->output.dtype, 1);
}

static const Op ops[] = {
    {"copy", copy, NULL, false},
    {"add", binary, isobit_scalar_add, false},
    {"mul", binary, isobit_scalar_mul, false},
    {"less", binary, isobit_scalar_less, false},
    {"matmul", matmul, NULL, true},
};

static isobit_status describe(isobit_device_sink sink, void* context) {
  const isobit_device_info info = {.size = sizeof info,
                                   .flags = ISOBIT_DEVICE_STRIDED | ISOBIT_DEVICE_SURVIVES_FORK,
                                   .name = "minimal, on this processor",
                                   .vendor = "unknown",
                                   .type = "cpu",
                                   .driver = "none"};
  sink(context, &info);
  return ISOBIT_OK;
}

static isobit_status open_device(uint32_t index, const isobit_option* options,
                                 uint32_t option_count, isobit_plugin_device** device) {
  if (option_count != 0) return host->fail(ISOBIT_INVALID_ARGUMENT, "it takes no option");
  *device = NULL; /* This device has no state. */
  return ISOBIT_OK;
}

static void close_device(isobit_plugin_device* device) {}

static isobit_status allocate(isobit_plugin_device* device, uint64_t bytes,
                              isobit_plugin_memory** memory) {
  *memory = malloc(bytes);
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

static bool takes(const Op* op, isobit_dtype dtype) {
  const isobit_dtype_info* info = isobit_describe_dtype(dtype);
  if (info == NULL || info->bits < 8 || info->type_class == ISOBIT_CLASS_COMPLEX) return false;
  return !op->floats_only || info->type_class == ISOBIT_CLASS_FLOAT;
}

/* Refuse all that is not known here: later hosts have more ops, dtypes and attributes. */
static isobit_status prepare(isobit_plugin_device* device, const isobit_request* request,
                             isobit_plugin_kernel** kernel, uint64_t* workspace_bytes) {
  isobit_plugin_kernel made = {.input_count = request->input_count};
  for (size_t at = 0; at < sizeof ops / sizeof ops[0]; ++at) {
    if (strcmp(ops[at].name, request->op) == 0) made.op = &ops[at];
  }
  if (made.op == NULL) return host->fail(ISOBIT_UNSUPPORTED, "it lacks this op");
  made.output = request->outputs[0];
  if (request->attribute_count != 0) return host->fail(ISOBIT_UNSUPPORTED, "it takes no attribute");
  if (!takes(made.op, request->inputs[0].dtype) || !takes(made.op, made.output.dtype)) {
    return host->fail(ISOBIT_UNSUPPORTED, "it lacks this dtype");
  }
  memcpy(made.inputs, request->inputs, made.input_count * sizeof(isobit_layout));
  *kernel = malloc(sizeof made);
  if (*kernel == NULL) return host->fail(ISOBIT_OUT_OF_MEMORY, "malloc failed");
  **kernel = made;
  *workspace_bytes = 0;
  return ISOBIT_OK;
}

static char* address(isobit_binding binding) { return (char*)binding.memory + binding.offset; }

static isobit_status launch(isobit_plugin_kernel* kernel, const isobit_arguments* arguments) {
  char* inputs[MOST_INPUTS] = {NULL};
  for (uint32_t at = 0; at < kernel->input_count; ++at) inputs[at] = address(arguments->inputs[at]);
  const isobit_layout* output = &kernel->output;
  for (int64_t index = 0; index < isobit_element_count(output); ++index) {
    isobit_write_element(output->dtype, address(arguments->outputs[0]),
                         isobit_element_place(output, index),
                         kernel->op->compute(kernel, inputs, index));
  }
  return ISOBIT_OK;
}

static void destroy(isobit_plugin_kernel* kernel) { free(kernel); }

const isobit_plugin* isobit_plugin_entry(const isobit_host* given) {
  static const isobit_plugin table = {.size = sizeof table,
                                      .abi_major = ISOBIT_ABI_MAJOR,
                                      .abi_minor = ISOBIT_ABI_MINOR,
                                      .name = "minimal",
                                      .version = "0.1.0",
                                      .describe = describe,
                                      .open = open_device,
                                      .close = close_device,
                                      .allocate = allocate,
                                      .release = release,
                                      .write = write_memory,
                                      .read = read_memory,
                                      .prepare = prepare,
                                      .launch = launch,
                                      .destroy = destroy};
  host = given;
  return &table;
}
