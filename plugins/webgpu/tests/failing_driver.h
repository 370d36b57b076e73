/* A Vulkan driver for tests: lavapipe, with a fault that can be turned on. */
#ifndef ISOBIT_PLUGINS_WEBGPU_TESTS_FAILING_DRIVER_H
#define ISOBIT_PLUGINS_WEBGPU_TESTS_FAILING_DRIVER_H

typedef enum DriverFault {
  FAULT_NONE,
  FAULT_LOST_AT_SUBMIT,
  FAULT_LOST_AT_POLL,
  FAULT_LOST_SILENTLY, /* All work is said to have ended, and no error is given. */
  FAULT_NO_MEMORY_AT_SUBMIT,
  FAULT_NO_MEMORY,
  FAULT_STUCK
} DriverFault;

/* The type of its function set_driver_fault. */
typedef void SetDriverFault(DriverFault fault);

#endif
