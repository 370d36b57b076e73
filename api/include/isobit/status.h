/* What a call reports. Every status but ISOBIT_OK comes with a message that names the cause. */
#ifndef ISOBIT_STATUS_H
#define ISOBIT_STATUS_H

#include <isobit/base.h>

typedef int32_t isobit_status;

#define ISOBIT_OK 0
#define ISOBIT_INVALID_ARGUMENT 1 /* The request is wrong on every device; a bad file, too. */
#define ISOBIT_UNSUPPORTED 2      /* It is well formed, but this device or release lacks it. */
#define ISOBIT_OUT_OF_MEMORY 3    /* The device stays usable. */
#define ISOBIT_STALE_HANDLE 4     /* It was released, is from before a reset, or never existed. */
#define ISOBIT_DEVICE_LOST 5      /* It can do no more work until it is reset. */
#define ISOBIT_TIMEOUT 6          /* The work goes on, and later calls come after it. */
#define ISOBIT_NUMERICAL 7 /* The data is at fault; the message names the lowest such index. */
#define ISOBIT_INTERNAL 8

#endif
