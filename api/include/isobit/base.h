/* The ABI's version, and the rules that every header follows.
 *
 * A struct that starts with `size` can grow at its end. Whoever fills it sets `size` to its own
 * sizeof; whoever reads it ignores what lies past its own sizeof, and treats what lies past `size`
 * as zero. Such a struct is always passed by pointer. Every other struct is fixed for good. A field
 * called `reserved` is padding, and stays that: write zero, and do not read it.
 *
 * A later release may add flags, statuses, dtypes and other codes. Ignore a flag that you do not
 * know, take every status but ISOBIT_OK as a failure, and refuse any other unknown code.
 *
 * Unless a function says otherwise: any thread may call it; pointer arguments are borrowed for the
 * call; strings are UTF-8 and end in a zero; and a failure changes nothing, results included. */
#ifndef ISOBIT_BASE_H
#define ISOBIT_BASE_H

#include <isobit/integers.h>
#include <stddef.h>

/* A host and a plugin work together when their major versions are equal. In every version, the
 * table of each starts with its size in 32 bits, and these two in 16 bits each. */
#define ISOBIT_ABI_MAJOR 1u
#define ISOBIT_ABI_MINOR 0u

#ifdef __cplusplus
#define ISOBIT_EXPORT extern "C" __attribute__((visibility("default")))
#else
#define ISOBIT_EXPORT extern __attribute__((visibility("default")))
#endif

/* The least `size` of a struct that holds `field`. */
#define ISOBIT_SIZE_THROUGH(type, field) (offsetof(type, field) + sizeof(((type*)0)->field))

#endif
