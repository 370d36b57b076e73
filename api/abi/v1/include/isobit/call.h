/* Running ops: at once, or prepared and then launched many times.
 *
 * All tensors of a call are on one device. An output may be the very same view as an input of an
 * elementwise op; any other overlap with an output is refused. If the device fails during a launch,
 * the outputs are undefined.
 *
 * The host does not know the outputs of a plugin's own "vendor.op", so only isobit_prepare takes
 * one. */
#ifndef ISOBIT_CALL_H
#define ISOBIT_CALL_H

#include <isobit/attribute.h>
#include <isobit/tensor.h>

#define ISOBIT_MAX_THREADS 1024u

/* Zero is every field's default: isobit_call call = {.size = sizeof call, .op = "sum"}; */
typedef struct isobit_call {
  uint32_t size;
  isobit_mode mode;
  const char* op; /* From the catalogue, or a plugin's own "vendor.op". */
  const isobit_attribute* attributes;
  uint32_t attribute_count;
  isobit_dtype out_dtype; /* By default that of the output passed, or else of the inputs. */
  uint32_t threads;       /* Neither this nor `chunk` changes a bit of the result. */
  uint32_t reserved;
  uint64_t chunk; /* About how many elements one task takes. */
  /* Bit i promises that input i is the same tensor, with the same contents, at every launch. */
  uint64_t constant_inputs;
} isobit_call;

typedef struct isobit_kernel {
  uint64_t handle;
} isobit_kernel;

/* Checks a call, and gives its outputs' layouts in C order. Needs no device, so
 * ISOBIT_UNSUPPORTED means that none has the op in this dtype. */
ISOBIT_EXPORT isobit_status isobit_infer(const isobit_call* call, const isobit_layout* inputs,
                                         uint32_t input_count, isobit_layout* outputs,
                                         uint32_t output_count);

/* The same from tensors, as an op needs whose outputs' sizes depend on a sparse pattern. */
ISOBIT_EXPORT isobit_status isobit_infer_from_tensors(const isobit_call* call,
                                                      const isobit_tensor* inputs,
                                                      uint32_t input_count, isobit_layout* outputs,
                                                      uint32_t output_count);

/* Makes the outputs and computes them. The caller owns their buffers. */
ISOBIT_EXPORT isobit_status isobit_run(isobit_device device, const isobit_call* call,
                                       const isobit_tensor* inputs, uint32_t input_count,
                                       isobit_tensor* outputs, uint32_t output_count);

/* Picks a kernel for these tensors' layouts and reserves its workspace. Only the buffers of
 * constant inputs, and of a sparse pattern, are looked at. The caller owns the handle. */
ISOBIT_EXPORT isobit_status isobit_prepare(isobit_device device, const isobit_call* call,
                                           const isobit_tensor* inputs, uint32_t input_count,
                                           const isobit_tensor* outputs, uint32_t output_count,
                                           isobit_kernel* kernel);

/* Computes the outputs, and returns when they are written. The tensors have the layouts that were
 * prepared, and any sparse pattern its contents, in any buffers at any offsets. Several threads may
 * launch one kernel at once. */
ISOBIT_EXPORT isobit_status isobit_launch(isobit_kernel kernel, const isobit_tensor* inputs,
                                          uint32_t input_count, const isobit_tensor* outputs,
                                          uint32_t output_count);

ISOBIT_EXPORT isobit_status isobit_destroy_kernel(isobit_kernel kernel);

#endif
