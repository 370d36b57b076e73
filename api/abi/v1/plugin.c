/* A plugin as it was written for version 1: `copy` and `add` of u32, and two extensions.
 *
 * V1_SIZES=shorter cuts each struct that it hands over after its required fields, but for the
 * table, which V1_SIZES=shortest cuts too. */
#include <isobit/extensions/bounds.h>
#include <isobit/extensions/native.h>
#include <isobit/plugin.h>
#include <stdio.h>

#include "fence.h"

#define HAND_OVER(type, value, last_required) \
  (const type*)fenced(                        \
      &(value), asked_for("shorter") ? ISOBIT_SIZE_THROUGH(type, last_required) : sizeof(type))

static const isobit_host* host;

struct isobit_plugin_kernel {
  uint32_t input_count;
  isobit_layout inputs[2];
  isobit_layout output;
};

static isobit_status describe(isobit_device_sink sink, void* context) {
  const isobit_device_info info = {0, ISOBIT_DEVICE_STRIDED, "One", "isobit", "cpu", "whole"};
  sink(context, HAND_OVER(isobit_device_info, info, type));
  return ISOBIT_OK;
}

static isobit_status open_device(uint32_t index, const isobit_option* options, uint32_t count,
                                 isobit_plugin_device** device) {
  *device = NULL;
  return count == 0 ? ISOBIT_OK : host->fail(ISOBIT_INVALID_ARGUMENT, "it takes no option");
}

static void close_device(isobit_plugin_device* device) {}

static isobit_status allocate(isobit_plugin_device* device, uint64_t bytes,
                              isobit_plugin_memory** memory) {
  *memory = NULL;
  if (asked_for("null_handle")) return ISOBIT_OK;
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

static void print_list(FILE* text, const int64_t* values, uint32_t count) {
  for (uint32_t at = 0; at < count; ++at)
    fprintf(text, at ? ",%lld" : "%lld", (long long)values[at]);
}

/* As dtype[shape:strides]. The stride of an axis of size 1 means nothing, and is left as 0. */
static void print_layouts(FILE* text, const isobit_layout* layouts, uint32_t count) {
  for (uint32_t at = 0; at < count; ++at) {
    isobit_layout layout = layouts[at];
    for (uint32_t axis = 0; axis < layout.rank; ++axis)
      layout.strides[axis] *= layout.shape[axis] > 1;
    fprintf(text, " %s[", isobit_describe_dtype(layout.dtype)->name);
    print_list(text, layout.shape, layout.rank);
    fputs(":", text);
    print_list(text, layout.strides, layout.rank);
    fputs("]", text);
  }
}

/* With the whole request, and each attribute as name:type=values. */
static isobit_status refuse(const isobit_request* request) {
  char message[2048] = "";
  FILE* text = fmemopen(message, sizeof message - 1, "w");
  if (text == NULL) return host->fail(ISOBIT_OUT_OF_MEMORY, "fmemopen failed");
  fprintf(text, "it lacks %s", request->op);
  print_layouts(text, request->inputs, request->input_count);
  fputs(" ->", text);
  print_layouts(text, request->outputs, request->output_count);
  for (uint32_t at = 0; at < request->attribute_count; ++at) {
    const isobit_attribute* one = &request->attributes[at];
    fprintf(text, " %s:%u=", one->name, one->type);
    if (one->type == ISOBIT_ATTRIBUTE_TEXT) {
      fwrite(one->values, 1, one->count, text);
    } else if (one->type == ISOBIT_ATTRIBUTE_REALS) {
      fprintf(text, "%a", *(const double*)one->values);
    } else {
      print_list(text, one->values, one->count);
    }
  }
  if (request->pattern != NULL) {
    fputs(" pattern=", text);
    print_list(text, request->pattern->offsets, (uint32_t)request->pattern->rows + 1);
  }
  fclose(text);
  return host->fail(ISOBIT_UNSUPPORTED, message);
}

static isobit_status prepare(isobit_plugin_device* device, const isobit_request* request,
                             isobit_plugin_kernel** kernel, uint64_t* workspace_bytes) {
  const int known = strcmp(request->op, "copy") == 0 || strcmp(request->op, "add") == 0;
  if (!known || request->inputs[0].dtype != ISOBIT_U32 || request->attribute_count != 0) {
    return refuse(request);
  }
  *kernel = calloc(1, sizeof **kernel);
  if (*kernel == NULL) return host->fail(ISOBIT_OUT_OF_MEMORY, "calloc failed");
  (*kernel)->input_count = request->input_count;
  memcpy((*kernel)->inputs, request->inputs, request->input_count * sizeof(isobit_layout));
  (*kernel)->output = request->outputs[0];
  *workspace_bytes = 0;
  return ISOBIT_OK;
}

static uint32_t* element(isobit_binding binding, const isobit_layout* layout, int64_t index) {
  uint32_t* place = (uint32_t*)((char*)binding.memory + binding.offset);
  for (uint32_t axis = layout->rank; axis-- > 0; index /= layout->shape[axis]) {
    place += index % layout->shape[axis] * layout->strides[axis];
  }
  return place;
}

typedef struct Launch {
  const isobit_plugin_kernel* kernel;
  const isobit_arguments* arguments;
} Launch;

static void compute(void* context, uint64_t index, void* scratch) {
  const Launch* work = context;
  uint32_t sum = 0;
  for (uint32_t at = 0; at < work->kernel->input_count; ++at) {
    sum += *element(work->arguments->inputs[at], &work->kernel->inputs[at], (int64_t)index);
  }
  *element(work->arguments->outputs[0], &work->kernel->output, (int64_t)index) = sum;
}

static isobit_status launch(isobit_plugin_kernel* kernel, const isobit_arguments* arguments) {
  Launch work = {kernel, arguments};
  int64_t count = 1;
  for (uint32_t axis = 0; axis < kernel->output.rank; ++axis) count *= kernel->output.shape[axis];
  return host->parallel_for(1, (uint64_t)count, 0, compute, &work);
}

static void destroy(isobit_plugin_kernel* kernel) { free(kernel); }

static const isobit_bound* bound;
static const isobit_native_info* native_info;
static const isobit_bounds_extension* bounds_extension;
static const isobit_native_extension* native_extension;

static const isobit_bound* find_bound(isobit_plugin_device* device, const char* op,
                                      isobit_dtype dtype) {
  return strcmp(op, "sum") == 0 && dtype == ISOBIT_F32 ? bound : NULL;
}

static const isobit_native_info* describe_native(isobit_plugin_device* device) {
  return native_info;
}

static isobit_status wrap_memory(isobit_plugin_device* device, void* handle, uint64_t bytes,
                                 isobit_binding* place) {
  *place = (isobit_binding){handle, 0};
  return ISOBIT_OK;
}

static void unwrap_memory(isobit_plugin_device* device, isobit_plugin_memory* memory) {}

static void* memory_handle(isobit_plugin_device* device, isobit_plugin_memory* memory) {
  return memory;
}

static const void* extension(const char* name, uint32_t version) {
  if (strcmp(name, ISOBIT_BOUNDS_EXTENSION) == 0 && version == 1) return bounds_extension;
  if (strcmp(name, ISOBIT_NATIVE_EXTENSION) == 0 && version == 1) return native_extension;
  return NULL;
}

const isobit_plugin* isobit_plugin_entry(const isobit_host* given) {
  host = given;
  const isobit_bound whole_bound = {0, 0, ISOBIT_F16, 9};
  const isobit_native_info info = {0, ISOBIT_NATIVE_ADDRESSES, "host", NULL, NULL, 1, 0};
  const isobit_bounds_extension bounds = {0, 0, find_bound};
  const isobit_native_extension native = {
      0, 0, describe_native, wrap_memory, unwrap_memory, memory_handle};
  bound = HAND_OVER(isobit_bound, whole_bound, accumulator);
  native_info = HAND_OVER(isobit_native_info, info, api);
  bounds_extension = HAND_OVER(isobit_bounds_extension, bounds, find);
  native_extension = HAND_OVER(isobit_native_extension, native, memory_handle);

  isobit_plugin table = {0,        ISOBIT_ABI_MAJOR, ISOBIT_ABI_MINOR, "v1",
                         "1",      describe,         open_device,      close_device,
                         allocate, release,          write_memory,     read_memory,
                         prepare,  launch,           destroy,          extension};
  if (asked_for("longer")) table.abi_minor = UINT16_MAX;
  /* What a table holds past its first eight bytes is another major version's own affair. */
  if (asked_for("next_major")) {
    table.abi_major = ISOBIT_ABI_MAJOR + 1;
    return fenced(&table, ISOBIT_SIZE_THROUGH(isobit_plugin, abi_minor));
  }
  return fenced(&table,
                asked_for("shortest") ? ISOBIT_SIZE_THROUGH(isobit_plugin, destroy) : sizeof table);
}
