/* How a device appears in its own API. */
#ifndef ISOBIT_NATIVE_INFO_H
#define ISOBIT_NATIVE_INFO_H

#include <isobit/base.h>

/* A memory handle is an address, which can be offset. Otherwise it names a whole object. */
#define ISOBIT_NATIVE_ADDRESSES 1u

/* api           context              device              memory          queue
 * "host"        NULL                 NULL                address         none
 * "cuda"        CUcontext (primary)  CUdevice            device address  CUstream
 * "opencl"      cl_context           cl_device_id        cl_mem          cl_command_queue
 * "level_zero"  ze_context_handle_t  ze_device_handle_t  device address  none */
typedef struct isobit_native_info {
  uint32_t size;
  uint32_t flags;
  const char* api; /* Lives as long as the process. */
  void* context;
  void* device;
  int32_t dlpack_type; /* Its DLDevice; the type is 0 if there is none. */
  int32_t dlpack_id;
} isobit_native_info;

#endif
