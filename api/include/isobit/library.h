/* The library as a whole. */
#ifndef ISOBIT_LIBRARY_H
#define ISOBIT_LIBRARY_H

#include <isobit/status.h>

/* Such as "0.1.0". Lives as long as the process. */
ISOBIT_EXPORT const char* isobit_version(void);

/* The library's ISOBIT_ABI_MINOR. It ignores the fields that later ones add to a struct. */
ISOBIT_EXPORT uint32_t isobit_abi_minor(void);

/* The message of this thread's latest failure; never NULL. Valid until the thread's next call. */
ISOBIT_EXPORT const char* isobit_last_error(void);

/* The thread count of a call that sets none: the processors that this process may run on. */
ISOBIT_EXPORT uint32_t isobit_default_threads(void);

/* How many tasks plugins have run in the host's parallel loops on behalf of the calling thread,
 * and how many of those ran on other threads. Either pointer may be NULL. */
ISOBIT_EXPORT void isobit_count_tasks(uint64_t* all, uint64_t* on_workers);

#endif
