/* The parameters of an op: its attributes and its mode. */
#ifndef ISOBIT_ATTRIBUTE_H
#define ISOBIT_ATTRIBUTE_H

#include <isobit/base.h>

/* What `values` points to. */
#define ISOBIT_ATTRIBUTE_FLAG 1u     /* One int64_t, 0 or 1. */
#define ISOBIT_ATTRIBUTE_INTEGERS 2u /* `count` of int64_t. */
#define ISOBIT_ATTRIBUTE_REALS 3u    /* `count` of double. The host takes integers for them too. */
#define ISOBIT_ATTRIBUTE_TEXT 4u     /* `count` bytes of UTF-8. */
#define ISOBIT_ATTRIBUTE_UNSIGNED \
  5u /* One uint64_t. The host takes an int64_t from 0 for it too. */

typedef struct isobit_attribute {
  const char* name;
  uint32_t type;
  uint32_t count;
  const void* values;
} isobit_attribute;

typedef uint32_t isobit_mode;

#define ISOBIT_EXACT 0u /* Correctly rounded: the same bits on every device. */
#define ISOBIT_FAST 1u  /* Inside a derived bound, and repeatable on one device. */

#endif
