#include <isobit/library.h>

#include "host/errors.hpp"
#include "host/log.hpp"
#include "host/process.hpp"
#include "host/thread_pool.hpp"

using namespace isobit::host;

const char* isobit_version() { return ISOBIT_VERSION; }

uint32_t isobit_abi_minor() { return ISOBIT_ABI_MINOR; }

const char* isobit_last_error() {
  const char* message = "out of host memory";
  guarded([&] { message = this_thread().last_error.c_str(); });
  return message;
}

uint32_t isobit_default_threads() { return default_threads(); }

void isobit_count_tasks(uint64_t* all, uint64_t* on_workers) {
  guarded([&] {
    if (all != nullptr) *all = this_thread().tasks;
    if (on_workers != nullptr) *on_workers = this_thread().tasks_on_workers;
  });
}

void isobit_set_logger(isobit_logger logger, uint32_t level, void* context) {
  set_logger(logger, level, context);
}
