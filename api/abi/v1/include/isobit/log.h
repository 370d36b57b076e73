/* Messages from the library and its plugins. */
#ifndef ISOBIT_LOG_H
#define ISOBIT_LOG_H

#include <isobit/base.h>

#define ISOBIT_LOG_WARNING 1u
#define ISOBIT_LOG_INFO 2u
#define ISOBIT_LOG_DEBUG 3u

/* Runs on any thread, one call at a time. It must not call the API, nor throw. */
typedef void (*isobit_logger)(void* context, uint32_t level, const char* message);

/* Sends the messages up to `level` to `logger`, in place of what ISOBIT_LOG in the environment
 * selects; NULL goes back to that. Once this returns, the earlier logger is not called again. */
ISOBIT_EXPORT void isobit_set_logger(isobit_logger logger, uint32_t level, void* context);

#endif
