/* Views: each function changes a tensor's offset and layout, and touches no buffer. After a failure
 * the tensor is as it was. A negative axis counts from the last. */
#ifndef ISOBIT_VIEW_H
#define ISOBIT_VIEW_H

#include <isobit/tensor.h>

/* Keeps `length` places along an axis, from `start`; a negative one counts from the end. A view of
 * f4e2m1 must start at a whole byte; as an output it owns its last byte, and clears a spare nibble.
 */
ISOBIT_EXPORT isobit_status isobit_view_narrow(isobit_tensor* tensor, int64_t axis, int64_t start,
                                               int64_t length);

/* Axis i becomes what was axes[i]. With no axes, reverses them. */
ISOBIT_EXPORT isobit_status isobit_view_transpose(isobit_tensor* tensor, const int64_t* axes,
                                                  uint32_t count);

/* By NumPy's rules. A view that repeats elements cannot be an output. */
ISOBIT_EXPORT isobit_status isobit_view_broadcast(isobit_tensor* tensor, const int64_t* shape,
                                                  uint32_t rank);

/* Keeps the elements' C order. One size may be -1, for whatever is left. Fails where the strides
 * allow no such view; `copy` first. */
ISOBIT_EXPORT isobit_status isobit_view_reshape(isobit_tensor* tensor, const int64_t* shape,
                                                uint32_t rank);

#endif
