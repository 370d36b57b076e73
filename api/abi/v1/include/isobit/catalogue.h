/* The ops that the host knows. All that these functions return lives as long as the process. */
#ifndef ISOBIT_CATALOGUE_H
#define ISOBIT_CATALOGUE_H

#include <isobit/attribute.h>
#include <isobit/device.h>
#include <isobit/dtype.h>
#include <isobit/extensions/bounds.h>

typedef struct isobit_attribute_info {
  uint32_t size;
  uint32_t type; /* ISOBIT_ATTRIBUTE_... */
  const char* name;
  const char* summary;
} isobit_attribute_info;

/* What an input holds. */
#define ISOBIT_INPUT_VALUES 0u  /* Of the op's dtype. */
#define ISOBIT_INPUT_MASK 1u    /* bool. */
#define ISOBIT_INPUT_INDICES 2u /* Of any integer dtype. */

/* The last input may be given any number of times. */
#define ISOBIT_OP_VARIADIC 1u
/* The first three inputs are a matrix of <isobit/sparse.h>. So is each three of several outputs. */
#define ISOBIT_OP_SPARSE 2u

typedef struct isobit_op_info {
  uint32_t size;
  uint32_t output_count;
  const char* name;
  const char* summary;
  const char* guarantee; /* What exact mode promises. */
  const char* const* input_names;
  uint32_t input_count;
  uint32_t required_input_count;  /* The inputs after these may be left out. */
  const isobit_dtype* dtypes;     /* Of the inputs; or with none, of the output. */
  const isobit_dtype* out_dtypes; /* That may be asked for. The default is the inputs', or if that
                                     is not listed, the first. */
  uint32_t dtype_count;
  uint32_t out_dtype_count;
  const isobit_attribute_info* const* attributes;
  uint32_t attribute_count;
  uint32_t flags;
  const uint32_t* input_roles;
  const char* const* output_names;
} isobit_op_info;

/* The op at `index`, or NULL past the last. */
ISOBIT_EXPORT const isobit_op_info* isobit_op_at(uint32_t index);

/* An unknown name fails with the nearest known one. */
ISOBIT_EXPORT isobit_status isobit_find_op(const char* name, const isobit_op_info** op);
ISOBIT_EXPORT isobit_status isobit_find_attribute(const char* op, const char* name,
                                                  const isobit_attribute_info** attribute);
/* Takes NumPy's and ml_dtypes' names too. */
ISOBIT_EXPORT isobit_status isobit_find_dtype(const char* name, isobit_dtype* dtype);

/* Whether the device prepares a small call of this op: ISOBIT_OK, or ISOBIT_UNSUPPORTED. */
ISOBIT_EXPORT isobit_status isobit_supports(isobit_device device, const char* op,
                                            isobit_dtype dtype, isobit_mode mode);

/* What the device declares for fast mode in place of the published bound. Set `bound->size` first.
 * Where it declares nothing, the accumulator is ISOBIT_NO_DTYPE. */
ISOBIT_EXPORT isobit_status isobit_declared_bound(isobit_device device, const char* op,
                                                  isobit_dtype dtype, isobit_bound* bound);

#endif
