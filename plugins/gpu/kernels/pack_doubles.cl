/* As kernels/pack.cl, for f64. The squares are added at three scales, one of which neither
 * overflows nor underflows. */
#define TERM_BYTES(sums) 8
#include "plugins/gpu/kernels/packing.h"

#ifdef ISOBIT_NO_F64
NO_KERNELS
#else

#define FAR_EXPONENT 600
#define IN_FLIGHT 4

typedef struct Totals {
  double squares[3]; /* Of the terms times 2^600, 1 and 2^-600. */
  int grain;
} Totals;

ISOBIT_INLINE void measure_term(Totals* totals, uint64_t bits) {
  ISOBIT_UNROLLED for (int at = 0; at < 3; ++at) {
    const double scaled = isobit_wide_of_bits(bits) * isobit_wide_power(FAR_EXPONENT * (1 - at));
    totals->squares[at] = fma(scaled, scaled, totals->squares[at]);
  }
  const isobit_parts parts = isobit_unpack(ISOBIT_F64, bits);
  if (parts.significand == 0) return;
  const int zeros = 63 - isobit_leading_zeros64(parts.significand & (0 - parts.significand));
  totals->grain = isobit_min(totals->grain, parts.exponent + zeros);
}

ISOBIT_INLINE Measure measure_of_totals(Totals totals) {
  const int side = totals.squares[0] == 0                        ? 0
                   : totals.squares[1] < isobit_wide_power(-800) ? -1
                   : totals.squares[1] > isobit_wide_power(900)  ? 1
                                                                 : 0;
  const int exponent = side * FAR_EXPONENT;
  const double squares = side < 0   ? totals.squares[0]
                         : side > 0 ? totals.squares[2]
                                    : totals.squares[1];
  /* The clamp at -500 understates a span. That is safe only with the threshold of 2^-800 above: a
   * norm that meets it is at least 2^-400, so the span stays over the 2^96 that
   * kernels/offset_sums.h takes as exact. Change the three together (docs/sums.md). */
  const Measure measure = {
      isobit_line_of(squares, isobit_max(isobit_min(totals.grain - exponent, 1000), -500)),
      exponent};
  return measure;
}

KERNEL(pack_doubles, ProductParameters, 4) {
  GROUP_VARIABLE Exchange exchange;
  PARAMETER ProductParameters* p = THE_PARAMETERS;
  const Launch launch = THE_LAUNCH;
  const Packer packer = find_packer(p, launch);
  PARAMETER PackedLines* side = packer.is_column ? &p->panel.columns : &p->panel.rows;
  PARAMETER Operand* operand = packer.is_column ? &p->sums.b : &p->sums.a;
  const Team team = packer.team;
  GLOBAL uint8_t* target = packer.base + side->terms + packer.index * p->panel.padded_terms * 8;
  Totals totals = {{0, 0, 0}, 1024};
  /* Four terms fill a sector of memory. */
  ISOBIT_ROLLED for (int64_t first = IN_FLIGHT * team.lane;
                     packer.is_real && first < p->panel.padded_terms;
                     first += IN_FLIGHT * team.size) {
    uint64_t terms[IN_FLIGHT];
    ISOBIT_UNROLLED for (int at = 0; at < IN_FLIGHT; ++at) {
      terms[at] =
          first + at < p->sums.terms ? load_bits(&p->sums, operand, packer.line, first + at) : 0;
    }
    ISOBIT_UNROLLED for (int at = 0; at < IN_FLIGHT; at += 2) {
      Pack pack = empty_pack();
      ISOBIT_UNROLLED for (int part = 0; part < 2; ++part) {
        measure_term(&totals, terms[at + part]);
        put_element(8, &pack, part, terms[at + part]);
      }
      store_pack(16, target, (first + at) / 2, pack);
    }
  }
  /* A round passes two words. The last of each kind has a reach of 0, and serves as end_rounds. */
  const int rounds = log2_of(team.size) + 1;
  ISOBIT_ROLLED for (int step = 0; step < 2 * rounds; ++step) {
    const bool is_second = step >= rounds;
    uint64_t first = isobit_bits_of_wide(is_second ? totals.squares[2] : totals.squares[0]);
    uint64_t second =
        is_second ? (uint64_t)(int64_t)totals.grain : isobit_bits_of_wide(totals.squares[1]);
    if (!pass_down(&exchange, team, team.size >> (step + 1 - (is_second ? rounds : 0)), &first,
                   &second))
      continue;
    if (is_second) {
      totals.squares[2] += isobit_wide_of_bits(first);
      totals.grain = isobit_min(totals.grain, (int)(int64_t)second);
    } else {
      totals.squares[0] += isobit_wide_of_bits(first);
      totals.squares[1] += isobit_wide_of_bits(second);
    }
  }
  if (team.lane == 0 && packer.is_real)
    ((GLOBAL Measure*)(packer.base + side->lines))[packer.index] = measure_of_totals(totals);
}

#endif
