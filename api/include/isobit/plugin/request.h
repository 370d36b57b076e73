/* What the host asks of a plugin: a kernel, and then launches of it.
 *
 * The host has checked shapes, types, bounds and overlap, and has put the op into its canonical
 * form (docs/architecture.md): broadcasting and transposing are in the strides, and some output
 * has at least one element.
 *
 * Of an op with a dot in its name, it has checked only bounds and overlap. That may have any
 * attributes, and any number of inputs and outputs, empty or not. So look at `op` first. */
#ifndef ISOBIT_PLUGIN_REQUEST_H
#define ISOBIT_PLUGIN_REQUEST_H

#include <isobit/attribute.h>
#include <isobit/layout.h>

/* The plugin defines these, or casts its own pointers to them. */
typedef struct isobit_plugin_device isobit_plugin_device;
typedef struct isobit_plugin_memory isobit_plugin_memory;
typedef struct isobit_plugin_kernel isobit_plugin_kernel;
typedef struct isobit_plugin_queue isobit_plugin_queue;

/* Where element (0, 0, ...) lies. The offset is in bytes, and a multiple of the element's size.
 * That of an empty tensor or workspace may be anything, and must not be used. */
typedef struct isobit_binding {
  isobit_plugin_memory* memory;
  uint64_t offset;
} isobit_binding;

/* Where a sparse matrix has entries, in the host's memory. Row i holds those from offsets[i] up to
 * offsets[i + 1], and its columns rise and are in range. */
typedef struct isobit_pattern {
  uint32_t size;
  uint32_t reserved;
  int64_t rows;
  const int64_t* offsets;
  const int64_t* columns;
} isobit_pattern;

typedef struct isobit_request {
  uint32_t size;
  isobit_mode mode; /* An exact kernel may answer a fast request. */
  const char* op;
  const isobit_layout* inputs;
  const isobit_layout* outputs;
  const isobit_attribute* attributes; /* One that the plugin does not know is ISOBIT_UNSUPPORTED. */
  uint32_t input_count;
  uint32_t output_count;
  uint32_t attribute_count;
  uint32_t threads; /* At least 1. Neither this nor `chunk` may change a bit, in either mode. */
  uint64_t chunk;   /* About how many elements one task should take; 0 leaves it to the plugin. */
  /* One for each input. Where `memory` is not NULL, that input is constant: every launch binds
   * this memory with these contents, and it outlives the kernel. */
  const isobit_binding* constants;
  /* For a sparse op, what its first two inputs hold at every launch; otherwise NULL. */
  const isobit_pattern* pattern;
} isobit_request;

typedef struct isobit_arguments {
  uint32_t size;
  uint32_t reserved;
  const isobit_binding* inputs;
  const isobit_binding* outputs; /* May be an elementwise op's input; overlaps nothing else. */
  /* This launch's alone, holding anything, at an offset that is a multiple of 256. */
  isobit_binding workspace;
  isobit_plugin_queue* queue; /* NULL, or one of the extension "isobit.queues". */
} isobit_arguments;

#endif
