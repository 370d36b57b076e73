/* How a device is described and configured. */
#ifndef ISOBIT_DEVICE_INFO_H
#define ISOBIT_DEVICE_INFO_H

#include <isobit/base.h>

/* Kernels take any strides. Without this flag only `copy` does, and the host uses it to pack every
 * other op's tensors into C order. */
#define ISOBIT_DEVICE_STRIDED 1u
/* The device works in a forked child. Without this flag the host refuses the child's calls. */
#define ISOBIT_DEVICE_SURVIVES_FORK 2u
/* Not a device, and it takes no index: `name` says why a driver or a device could not be used. */
#define ISOBIT_DEVICE_PASSED_OVER 4u

typedef struct isobit_device_info {
  uint32_t size;
  uint32_t flags;
  const char* name;
  const char* vendor;
  const char* type; /* "cpu", "gpu" or "accelerator". */
  const char* driver;
} isobit_device_info;

/* A setting that a device takes when it is opened, such as isa=avx2. */
typedef struct isobit_option {
  const char* key;
  const char* value;
} isobit_option;

#endif
