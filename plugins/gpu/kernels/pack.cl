/* The first step of a panel of matmul or conv2d: packs its rows and columns as f32, with each
 * line's terms side by side, and measures them for the error bound (docs/sums.md). */
#include <isobit/arithmetic/fixed.h>

#include "plugins/gpu/kernels/packing.h"

/* A thread stores whole packs, and keeps the loads of this many in flight. */
#define PACKS_IN_FLIGHT 2

typedef struct Packing {
  GLOBAL uint8_t* singles;
  GLOBAL uint8_t* wide;
  bool keeps_wide;
  isobit_wide squares;
  int grain;
} Packing;

/* `terms` holds one in each word. */
ISOBIT_INLINE void add_pack(Packing* packing, int64_t at, Pack terms) {
  Pack wide[2] = {empty_pack(), empty_pack()};
  ISOBIT_UNROLLED for (int term = 0; term < PACK_TERMS; ++term) {
    terms.words[term] = isobit_single_bits(TYPE, terms.words[term]);
    const isobit_wide value = isobit_widen(ISOBIT_F32, terms.words[term]);
    put_element(8, &wide[term / 2], term % 2, isobit_bits_of_wide(value));
    packing->squares = isobit_wide_add(packing->squares, isobit_wide_mul(value, value));
    packing->grain = isobit_min(packing->grain, isobit_grain(terms.words[term]));
  }
  store_pack(16, packing->singles, at, terms);
  if (packing->keeps_wide) {
    store_pack(16, packing->wide, 2 * at, wide[0]);
    store_pack(16, packing->wide, 2 * at + 1, wide[1]);
  }
}

ISOBIT_INLINE void pack_line(PARAMETER ProductParameters* p, PARAMETER Operand* operand, Line line,
                             Team team, Packing* packing) {
  const int64_t size = team.size;
  const int64_t even_packs = is_even(operand) ? p->sums.terms / PACK_TERMS : 0;
  int64_t at = team.lane;
  const bool are_packs =
      TYPE == ISOBIT_F32 && operand->terms.strides[0] == 1 && bytes_to_alignment(line.start) == 0;
  ISOBIT_ROLLED for (; at + (PACKS_IN_FLIGHT - 1) * size < even_packs;
                     at += PACKS_IN_FLIGHT * size) {
    Pack packs[PACKS_IN_FLIGHT];
    ISOBIT_UNROLLED for (int step = 0; are_packs && step < PACKS_IN_FLIGHT; ++step) {
      packs[step] = load_pack(16, line.start, at + step * size);
    }
    ISOBIT_UNROLLED for (int load = 0; !are_packs && load < PACKS_IN_FLIGHT * PACK_TERMS; ++load) {
      const int step = load / PACK_TERMS;
      packs[step].words[load % PACK_TERMS] =
          load_even(operand, line, (at + step * size) * PACK_TERMS + load % PACK_TERMS);
    }
    ISOBIT_UNROLLED for (int step = 0; step < PACKS_IN_FLIGHT; ++step) {
      add_pack(packing, at + step * size, packs[step]);
    }
  }
  ISOBIT_ROLLED for (; at < p->panel.padded_terms / PACK_TERMS; at += size) {
    Pack terms;
    ISOBIT_UNROLLED for (int word = 0; word < PACK_TERMS; ++word) {
      const int64_t term = at * PACK_TERMS + word;
      terms.words[word] = term < p->sums.terms ? load_term(&p->sums, operand, line, term) : 0;
    }
    add_pack(packing, at, terms);
  }
}

KERNEL(pack, ProductParameters, 4) {
  GROUP_VARIABLE Exchange exchange;
  PARAMETER ProductParameters* p = THE_PARAMETERS;
  PARAMETER Panel* panel = &p->panel;
  const Launch launch = THE_LAUNCH;
  const Packer packer = find_packer(p, launch);
  PARAMETER PackedLines* side = packer.is_column ? &panel->columns : &panel->rows;
  const Team team = packer.team;
  const int64_t first_term = packer.index * panel->padded_terms;
  Packing packing = {packer.base + side->terms + 4 * first_term,
                     packer.base + side->wide + 8 * first_term, panel->keeps_wide != 0,
                     isobit_wide_zero(), ISOBIT_COARSEST_GRAIN};
  if (packer.is_real)
    pack_line(p, packer.is_column ? &p->sums.b : &p->sums.a, packer.line, team, &packing);
  ISOBIT_ROLLED for (int reach = team.size / 2; reach > 0; reach /= 2) {
    uint64_t squares = isobit_bits_of_wide(packing.squares);
    uint64_t grain = (uint64_t)(int64_t)packing.grain;
    if (pass_down(&exchange, team, reach, &squares, &grain)) {
      packing.squares = isobit_wide_add(packing.squares, isobit_wide_of_bits(squares));
      packing.grain = isobit_min(packing.grain, (int)(int64_t)grain);
    }
  }
  if (team.lane != 0 || !packer.is_real) return;
  Measure measure = {isobit_line_of(packing.squares, packing.grain), 0};
#ifdef ISOBIT_NO_F64
  measure.line = isobit_fixed_line(measure.line);
#endif
  ((GLOBAL Measure*)(packer.base + side->lines))[packer.index] = measure;
}
