/* Finding a request's elements and attributes, for a plugin in C. It needs no library. */
#ifndef ISOBIT_PLUGIN_ELEMENTS_H
#define ISOBIT_PLUGIN_ELEMENTS_H

#include <isobit/dtype_info.h>
#include <isobit/plugin/request.h>
#include <string.h>

static inline int64_t isobit_element_count(const isobit_layout* layout) {
  uint64_t count = 1; /* Beside a size of 0, the others may overflow. */
  for (uint32_t axis = 0; axis < layout->rank; ++axis) count *= (uint64_t)layout->shape[axis];
  return (int64_t)count;
}

/* How many elements past the first one lies the element that comes `index`th in C order. */
static inline int64_t isobit_element_place(const isobit_layout* layout, int64_t index) {
  int64_t place = 0;
  for (uint32_t axis = layout->rank; index != 0 && axis-- > 0; index /= layout->shape[axis]) {
    place += index % layout->shape[axis] * layout->strides[axis];
  }
  return place;
}

/* These two are for memory that the processor can reach, and dtypes of 1 to 8 whole bytes. */
static inline uint64_t isobit_read_element(isobit_dtype dtype, const void* first, int64_t place) {
  const int64_t bytes = isobit_describe_dtype(dtype)->bits / 8;
  uint64_t bits = 0;
  memcpy(&bits, (const char*)first + place * bytes, (size_t)bytes);
  return bits;
}

static inline void isobit_write_element(isobit_dtype dtype, void* first, int64_t place,
                                        uint64_t bits) {
  const int64_t bytes = isobit_describe_dtype(dtype)->bits / 8;
  memcpy((char*)first + place * bytes, &bits, (size_t)bytes);
}

/* NULL if it is absent. */
static inline const isobit_attribute* isobit_request_attribute(const isobit_request* request,
                                                               const char* name) {
  for (uint32_t at = 0; at < request->attribute_count; ++at) {
    if (strcmp(request->attributes[at].name, name) == 0) return &request->attributes[at];
  }
  return NULL;
}

#endif
