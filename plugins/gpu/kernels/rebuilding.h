/* From the sums of a product by residues to its outputs (docs/residues.md). A thread takes four
 * side by side, in each of a few rows. */
#ifndef ISOBIT_PLUGINS_GPU_REBUILDING_H
#define ISOBIT_PLUGINS_GPU_REBUILDING_H

#include "plugins/common/residues.h"
#include "plugins/gpu/kernels/deciding.h"

#define IS_LONG (TYPE == ISOBIT_F64)
#define PIECES (IS_LONG ? 4 : 3)

/* The size of a sum that the code is tuned for. */
#if defined(__CUDACC__) && __CUDA_ARCH__ != 900
#define USUAL_SUM_BYTES 4
#else
#define USUAL_SUM_BYTES 1
#endif

/* The sums of one segment and modulus. */
ISOBIT_INLINE int64_t plane_of_sums(PARAMETER Panel* panel) {
  return panel->batches * panel->rows.padded_count * panel->columns.padded_count;
}

ISOBIT_INLINE GLOBAL uint8_t* sums_at(PARAMETER Panel* panel, Launch launch, int bytes,
                                      Place place) {
  return launch.workspace + panel->sums +
         bytes *
             ((place.batch * panel->rows.padded_count + place.row) * panel->columns.padded_count +
              place.column);
}

ISOBIT_INLINE GLOBAL const Certificate* certificate_of(PARAMETER PackedLines* side, Launch launch,
                                                       int64_t batch, int64_t line) {
  return (GLOBAL const Certificate*)(base_of(side, launch) + side->certificates) +
         packed_index(side, batch, line);
}

/* One of four sums, reduced as by shrink_sum. */
ISOBIT_INLINE int32_t shrunk_of(PARAMETER Modulus* modulus, int bytes, const Pack* sums, int at) {
  return bytes == 1 ? (int32_t)(signed char)(sums->words[0] >> 8 * at)
                    : shrink_sum(modulus, (int32_t)sums->words[at]);
}

ISOBIT_INLINE double residue_of(PARAMETER Modulus* modulus, int bytes, const Pack* sums, int at) {
#ifdef __CUDACC__
  if (bytes == 1) {
    /* Written so, it is one instruction. */
    double residue;
    asm("{ .reg .s32 byte; bfe.s32 byte, %1, %2, 8; cvt.rn.f64.s32 %0, byte; }"
        : "=d"(residue)
        : "r"(sums->words[0]), "r"(8 * at));
    return residue;
  }
#endif
  return shrunk_of(modulus, bytes, sums, at);
}

/* Loads four sums for each of one segment's moduli from `first` on, up to `most`, a constant. */
ISOBIT_INLINE void load_sums(PARAMETER ResidueParameters* p, GLOBAL const uint8_t* sums, int first,
                             int most, Pack* packs) {
  const int64_t plane = USUAL_SUM_BYTES * plane_of_sums(&p->product.panel);
  sums += first * plane;
  EACH_OF(most, step) {
    packs[step] = first + step < (int)p->moduli.count ? load_pack(4 * USUAL_SUM_BYTES, sums, 0)
                                                      : empty_pack();
    sums += plane;
  }
}

ISOBIT_INLINE void add_shares(PARAMETER ResidueParameters* p, const Pack* packs, int first,
                              int most, int count, double (*pieces)[MOST_PIECES]) {
  EACH_OF(most, step) {
    if (first + step >= (int)p->moduli.count) break;
    PARAMETER Modulus* modulus = &p->moduli.each[first + step];
    EACH_OF(4, at)
    add_share(modulus, residue_of(modulus, USUAL_SUM_BYTES, &packs[step], at), count, pieces[at]);
  }
}

ISOBIT_INLINE void add_all_moduli(PARAMETER ResidueParameters* p, Launch launch, Place place,
                                  double (*pieces)[MOST_PIECES]) {
  PARAMETER Panel* panel = &p->product.panel;
  const int bytes = (int)p->sum_bytes;
  const int moduli = (int)p->moduli.count;
  GLOBAL const uint8_t* sums = sums_at(panel, launch, bytes, place);
#ifdef __CUDACC__
  if (p->segments == 1 && bytes == USUAL_SUM_BYTES) {
    ISOBIT_ROLLED for (int first = 0; first < moduli; first += 10) {
      Pack packs[10];
      load_sums(p, sums, first, 10, packs);
      add_shares(p, packs, first, 10, PIECES, pieces);
    }
    return;
  }
#endif
  ISOBIT_ROLLED for (int index = 0; index < moduli; ++index) {
    PARAMETER Modulus* modulus = &p->moduli.each[index];
    int32_t totals[4] = {0, 0, 0, 0};
    ISOBIT_ROLLED for (int64_t plane = index; plane < p->segments * moduli; plane += moduli) {
      const Pack more = load_pack(4 * bytes, sums, plane * (plane_of_sums(panel) / 4));
      EACH_OF(4, at)
      totals[at] = shrink_sum(modulus, totals[at] + shrunk_of(modulus, bytes, &more, at));
    }
    EACH_OF(4, at) add_share(modulus, totals[at], PIECES, pieces[at]);
  }
}

ISOBIT_INLINE void rebuild_four(PARAMETER ResidueParameters* p, Launch launch, Place place) {
  PARAMETER Panel* panel = &p->product.panel;
  const uint32_t wanted = outputs_at(panel, place);
  double pieces[4][MOST_PIECES] = {{0, 0, 0, 0}, {0, 0, 0, 0}, {0, 0, 0, 0}, {0, 0, 0, 0}};
  add_all_moduli(p, launch, place, pieces);
  const Certificate row = *certificate_of(&panel->rows, launch, place.batch, place.row);
  GLOBAL const Certificate* columns =
      certificate_of(&panel->columns, launch, place.batch, place.column);
  isobit_estimate estimates[4];
  uint32_t open = 0;
  EACH_OF(4, at) {
    const bool is_real = (wanted >> at & 1) != 0;
    const Certificate column = columns[is_real ? at : 0];
    const isobit_pair_sum sum = rebuild_sum(&p->moduli, PIECES, pieces[at], row, column);
    const int exponent = -(int)(row.scale + column.scale);
    // NOLINTNEXTLINE(misc-redundant-expression): the test for NaN.
    const bool is_nan = sum.lost != sum.lost;
    const Place own = {place.batch, place.row, place.column + at};
    if (!IS_LONG) {
      estimates[at].sum = is_nan ? sum.lost : sum.high * isobit_wide_power(exponent);
      estimates[at].error = (sum.lost + fabs(sum.low)) * isobit_wide_power(exponent + 53);
      /* An infinite bias must not hide an infinite line. */
      if (is_real && !is_nan && !isobit_wide_is_finite(sum.lost)) open |= 1u << at;
    } else if (is_real && is_nan) {
      store_result(&p->product, launch, own, isobit_nan(ISOBIT_F64));
    } else if (is_real && !decide_scaled(&p->product, launch, own, sum, exponent)) {
      open |= 1u << at;
    }
  }
  if (!IS_LONG) open |= decide_four(&p->product, launch, place, estimates, wanted & ~open);
  *marks_at(panel, launch, place) = (uint8_t)open;
}

/* A certificate, scaled back. */
typedef struct Bounds {
  double unit;
  double largest;
  double dropped;
} Bounds;

ISOBIT_INLINE Bounds bounds_of(Certificate line) {
  const double unit = isobit_wide_power(-(int)line.scale);
  const Bounds bounds = {unit, line.largest * unit, line.dropped * unit * 1.0625};
  return bounds;
}

/* As isobit_narrow, for a value that is not NaN. */
ISOBIT_INLINE uint32_t narrow_number(isobit_dtype dtype, double x) {
  if (dtype == ISOBIT_F32) return isobit_bits_of_f32((float)x);
#if defined(__CUDACC__) && __CUDA_ARCH__ >= 900
  uint16_t bits;
  if (dtype == ISOBIT_F16)
    asm("cvt.rn.f16.f64 %0, %1;" : "=h"(bits) : "d"(x));
  else
    asm("cvt.rn.bf16.f64 %0, %1;" : "=h"(bits) : "d"(x));
  return bits;
#else
  return isobit_narrow(dtype, x);
#endif
}

/* Rounds four intervals, and marks those whose ends differ. */
ISOBIT_INLINE uint32_t round_ends(isobit_dtype dtype, const double* lows, const double* highs,
                                  uint32_t* bits) {
  uint32_t open = 0;
  EACH_OF(4, at) {
    bits[at] = narrow_number(dtype, lows[at]);
    open |= bits[at] == narrow_number(dtype, highs[at]) ? 0 : 1u << at;
  }
  return open;
}

/* `count`, of pieces, is a constant. Two stand for ten moduli at most. */
ISOBIT_INLINE uint32_t rebuild_quickly(PARAMETER ResidueParameters* p, Launch launch, Place place,
                                       int rows, int count) {
  PARAMETER Panel* panel = &p->product.panel;
  PARAMETER Sums* problem = &p->product.sums;
  const isobit_dtype dtype = (isobit_dtype)problem->folding.out_dtype;
  const int bytes = dtype == ISOBIT_F32 ? 4 : 2;
  GLOBAL uint8_t* target =
      launch.output + bytes * offset_in(&problem->output, place_in_output(panel, place));
  GLOBAL const uint8_t* sums = sums_at(panel, launch, USUAL_SUM_BYTES, place);
  const int most = count == 2 ? 10 : MOST_SHORT_MODULI;
  Pack next[MOST_SHORT_MODULI];
  load_sums(p, sums, 0, most, next);
  Certificate certificates[4];
  EACH_OF(4, at)
  certificates[at] = certificate_of(&panel->columns, launch, place.batch, place.column)[at];
  Bounds columns[4];
  double biases[4];
  double check = 0;
  uint32_t unchanged = 0; /* The columns that rounding left as they were. */
  EACH_OF(4, at) {
    const Place own = {place.batch, place.row, place.column + at};
    columns[at] = bounds_of(certificates[at]);
    biases[at] = bias_at(&p->product, launch, own) + 0.0;
    unchanged |= columns[at].dropped == 0 ? 1u << at : 0;
    check += columns[at].dropped + biases[at];
  }
  if (!isobit_wide_is_finite(check) || (bytes_to_alignment(target) & (4 * bytes - 1)) != 0)
    return (1u << rows) - 1;
  GLOBAL const Certificate* lines = certificate_of(&panel->rows, launch, place.batch, place.row);
  GLOBAL uint8_t* marks = marks_at(panel, launch, place);
  uint32_t left = 0;
  ISOBIT_ROLLED for (int index = 0; index < rows; ++index) {
    const Certificate line = lines[index];
    double pieces[4][MOST_PIECES] = {{0, 0, 0, 0}, {0, 0, 0, 0}, {0, 0, 0, 0}, {0, 0, 0, 0}};
    Pack packs[MOST_SHORT_MODULI];
    EACH_OF(most, at) packs[at] = next[at];
    sums += USUAL_SUM_BYTES * panel->columns.padded_count;
    if (index + 1 < rows) load_sums(p, sums, 0, most, next);
    add_shares(p, packs, 0, most, count, pieces);
    const Bounds row = bounds_of(line);
    double lows[4];
    double highs[4];
    EACH_OF(4, at) {
      const double sum = fma(rebuild_nearly(&p->moduli, count, pieces[at]),
                             row.unit * columns[at].unit, biases[at]);
      const double rounding = (fabs(sum) + fabs(biases[at])) * isobit_wide_power(-50);
      const double radius =
          fma(row.dropped, columns[at].largest, fma(row.largest, columns[at].dropped, rounding));
      lows[at] = sum - radius;
      highs[at] = sum + radius;
    }
    uint32_t bits[4];
    const uint32_t open = dtype == ISOBIT_F32   ? round_ends(ISOBIT_F32, lows, highs, bits)
                          : dtype == ISOBIT_F16 ? round_ends(ISOBIT_F16, lows, highs, bits)
                                                : round_ends(ISOBIT_BF16, lows, highs, bits);
    apply_relu(problem, bytes, bits);
    store_four(target, bytes, bits);
    *marks = (uint8_t)open;
    /* What lost nothing to rounding is a tie, or next to one, which rebuild_four decides. */
    if (((open & unchanged) != 0 && row.dropped == 0) || !isobit_wide_is_finite(row.dropped))
      left |= 1u << index;
    marks += (panel->columns.count + 3) >> 2;
    target += bytes * problem->output.rows.strides[0];
  }
  return left;
}

/* The usual case, in half the time. Returns a bit for each row that it leaves to rebuild_four. */
ISOBIT_INLINE uint32_t rebuild_plain_rows(PARAMETER ResidueParameters* p, Launch launch,
                                          Place place, int rows) {
  if (IS_LONG || p->is_plain == 0 || p->sum_bytes != USUAL_SUM_BYTES ||
      outputs_at(&p->product.panel, place) != 15)
    return (1u << rows) - 1;
#ifdef __CUDACC__
  if (p->moduli.pieces == 2) return rebuild_quickly(p, launch, place, rows, 2);
#endif
  return rebuild_quickly(p, launch, place, rows, 3);
}

#endif
