/* Rounding a product's outputs from their estimates. A thread takes four side by side, and leaves a
 * byte of marks on those that stay open, for kernels/redo.cl. */
#ifndef ISOBIT_PLUGINS_GPU_DECIDING_H
#define ISOBIT_PLUGINS_GPU_DECIDING_H

#include <isobit/arithmetic/pair_sum.h>

#include "plugins/gpu/kernels/panel.h"

/* A copy for each would take an OpenCL driver many seconds to build. */
#ifdef __CUDACC__
#define EACH_OF(count, at) ISOBIT_UNROLLED for (int at = 0; at < (count); ++at)
#else
#define EACH_OF(count, at) ISOBIT_ROLLED for (int at = 0; at < (count); ++at)
#endif

/* Here and below, `place` counts from the panel's corner. */
ISOBIT_INLINE GLOBAL uint8_t* marks_at(PARAMETER Panel* panel, Launch launch, Place place) {
  return launch.workspace + panel->marks +
         (place.batch * panel->rows.count + place.row) * ((panel->columns.count + 3) >> 2) +
         (place.column >> 2);
}

/* Each of these words is 0 unless none of its outputs is open. */
ISOBIT_INLINE GLOBAL uint32_t* calm_of(PARAMETER Panel* panel, Launch launch) {
  return (GLOBAL uint32_t*)(launch.workspace + panel->calm);
}

/* The marks of those of the four that there are. */
ISOBIT_INLINE uint32_t outputs_at(PARAMETER Panel* panel, Place place) {
  const int64_t left = panel->columns.count - place.column;
  if (place.batch >= panel->batches || place.row >= panel->rows.count || left <= 0) return 0;
  return left >= 4 ? 15 : (1u << (int)left) - 1;
}

/* For a kernel with a thread for each four outputs. */
ISOBIT_INLINE Place place_of_four(PARAMETER Panel* panel, Launch launch) {
  Place place = place_of(launch.group * GROUP + thread_index(), panel->rows.count,
                         (panel->columns.count + 3) >> 2);
  place.column *= 4;
  return place;
}

ISOBIT_INLINE uint32_t round_four(isobit_dtype dtype, const isobit_estimate* estimates,
                                  uint32_t* bits) {
  uint32_t open = 0;
  EACH_OF(4, at) open |= isobit_decide(dtype, estimates[at], 1, &bits[at]) ? 0 : 1u << at;
  return open;
}

/* To four outputs of so many bytes, if the product asks for it. */
ISOBIT_INLINE void apply_relu(PARAMETER Sums* sums, int bytes, uint32_t* bits) {
  if (sums->folding.relu == 0) return;
  EACH_OF(4, at) bits[at] = bits[at] >> (8 * bytes - 1) != 0 ? 0 : bits[at];
}

ISOBIT_INLINE void store_four(GLOBAL uint8_t* target, int bytes, const uint32_t* bits) {
  const Pack singles = {{bits[0], bits[1], bits[2], bits[3]}};
  const Pack halves = {{bits[0] | bits[1] << 16, bits[2] | bits[3] << 16, 0, 0}};
  store_pack(4 * bytes, target, 0, bytes == 4 ? singles : halves);
}

/* Of the outputs that `wanted` marks, stores those that are decided, and returns the others. It
 * uses the estimates up. */
ISOBIT_INLINE uint32_t decide_four(PARAMETER ProductParameters* p, Launch launch, Place place,
                                   isobit_estimate* estimates, uint32_t wanted) {
  PARAMETER Sums* sums = &p->sums;
  const isobit_dtype dtype = (isobit_dtype)sums->folding.out_dtype;
  const int bytes = dtype == ISOBIT_F32 ? 4 : 2;
  const Place first = place_in_output(&p->panel, place);
  if (has_bias(sums)) {
    const isobit_dtype bias_dtype = (isobit_dtype)sums->bias_dtype;
    const int64_t row =
        walk_offset(&sums->bias.batch, first.batch) + walk_offset(&sums->bias.rows, first.row);
    uint32_t biases[4];
    EACH_OF(4, at) {
      const int64_t column = first.column + ((wanted >> at & 1) != 0 ? at : 0);
      biases[at] = (uint32_t)load_element(bias_dtype == ISOBIT_F32 ? 4 : 2, launch.c,
                                          row + walk_offset(&sums->bias.columns, column));
    }
    EACH_OF(4, at) {
      const uint32_t single = bias_dtype == ISOBIT_F16
                                  ? isobit_single_bits(ISOBIT_F16, biases[at])
                                  : biases[at] << (bias_dtype == ISOBIT_BF16 ? 16 : 0);
      estimates[at] = isobit_estimate_add_tightly(estimates[at], isobit_widen(ISOBIT_F32, single));
    }
  }
  uint32_t bits[4] = {0, 0, 0, 0};
#ifdef __CUDACC__
  const uint32_t open = wanted & (dtype == ISOBIT_F32   ? round_four(ISOBIT_F32, estimates, bits)
                                  : dtype == ISOBIT_F16 ? round_four(ISOBIT_F16, estimates, bits)
                                                        : round_four(ISOBIT_BF16, estimates, bits));
#else
  const uint32_t open = wanted & round_four(dtype, estimates, bits);
#endif
  apply_relu(sums, bytes, bits);
  GLOBAL uint8_t* row = launch.output + bytes * (walk_offset(&sums->output.batch, first.batch) +
                                                 walk_offset(&sums->output.rows, first.row));
  GLOBAL uint8_t* target = row + first.column * bytes;
  /* An open output may hold anything until it is redone. */
  if (wanted == 15 && sums->output.columns.rank == 1 && sums->output.columns.strides[0] == 1 &&
      (bytes_to_alignment(target) & (4 * bytes - 1)) == 0) {
    store_four(target, bytes, bits);
    return open;
  }
  EACH_OF(4, at) {
    if ((wanted >> at & 1) != 0)
      store_element(bytes, row, walk_offset(&sums->output.columns, first.column + at), bits[at]);
  }
  return open;
}

/* In these two, TYPE is f64, or f32 for all the short floats. */
ISOBIT_INLINE isobit_wide bias_at(PARAMETER ProductParameters* p, Launch launch, Place place) {
  if (!has_bias(&p->sums)) return isobit_wide_zero();
  place = place_in_output(&p->panel, place);
  if (TYPE != ISOBIT_F64) return load_bias(&p->sums, launch, place);
  return isobit_wide_of_bits(load_element(8, launch.c, offset_in(&p->sums.bias, place)));
}

ISOBIT_INLINE void store_result(PARAMETER ProductParameters* p, Launch launch, Place place,
                                uint64_t bits) {
  const isobit_dtype dtype = TYPE == ISOBIT_F64 ? TYPE : (isobit_dtype)p->sums.folding.out_dtype;
  store_element(real_bytes(dtype), launch.output,
                offset_in(&p->sums.output, place_in_output(&p->panel, place)),
                p->sums.folding.relu != 0 ? isobit_relu(dtype, bits) : bits);
}

#ifndef ISOBIT_NO_F64
/* Stores the output, if sum * 2^exponent decides it. Unless the exponent is 0, an exact
 * sum is a multiple of 2^-100, or one of products of f32 values. */
ISOBIT_INLINE bool decide_scaled(PARAMETER ProductParameters* p, Launch launch, Place place,
                                 isobit_pair_sum sum, int exponent) {
  if (exponent < -900 || exponent > 800) return false;
  const double scale = isobit_wide_power(exponent);
  sum.high *= scale;
  sum.low *= scale;
  if (sum.lost != 0) sum.lost = sum.lost * scale + isobit_wide_of_bits(2);
  if (has_bias(&p->sums)) sum = isobit_pair_add(sum, bias_at(p, launch, place));
  const isobit_dtype dtype = TYPE == ISOBIT_F64 ? TYPE : (isobit_dtype)p->sums.folding.out_dtype;
  uint64_t bits = 0;
  if (!isobit_pair_decide(dtype, sum, 1, &bits)) return false;
  store_result(p, launch, place, bits);
  return true;
}
#endif

#endif
