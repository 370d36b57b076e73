/* The steps of a product by residues, around the products of i8 matrices (docs/residues.md). TYPE
 * is that of the packed lines. */
#include "plugins/gpu/kernels/deciding.h"
#include "plugins/gpu/kernels/team.h"

#ifdef ISOBIT_NO_F64
NO_KERNELS
#else

#include "plugins/gpu/kernels/rebuilding.h"

#define PER_PACK (IS_LONG ? 2 : 4)

/* What rounding a scaled short float to an integer takes away. */
ISOBIT_INLINE double fraction_of(double scaled) {
  return scaled - ((scaled + WHOLE_ROUNDER) - WHOLE_ROUNDER);
}

/* A team takes a line of the side that the output's slot holds. */
KERNEL(take_residues, ResidueParameters, 4) {
  GROUP_VARIABLE Exchange exchange;
  GROUP_VARIABLE int rounded[GROUP]; /* For each team. */
  PARAMETER ResidueParameters* p = THE_PARAMETERS;
  PARAMETER Panel* panel = &p->product.panel;
  const Launch launch = THE_LAUNCH;
  PARAMETER PackedLines* side = p->takes_columns != 0 ? &panel->columns : &panel->rows;
  const Team team = join_team(p->team.size, 1);
  /* The lines that were packed last are still in the cache. */
  const int64_t groups = pieces_of(side->batches * side->count, teams_per_group(team));
  const int64_t index = (groups - 1 - launch.group) * teams_per_group(team) + team.index;
  const int64_t batch = quotient_of(index, side->count);
  const bool is_real = batch < side->batches;
  GLOBAL Roundings* roundings = (GLOBAL Roundings*)(launch.output + side->roundings) + index;
  rounded[thread_index()] = 0;
  synchronize();
  await_earlier_kernels();
  const Measure measure =
      ((GLOBAL const Measure*)(launch.output + side->lines))[is_real ? index : 0];
  const double norm = measure.line.norm;
  const bool is_plain = norm > 0 && isobit_wide_is_finite(norm);
  const int scale = is_plain ? scale_for(&p->moduli, norm) : 0;
  const double unit = isobit_wide_power(-(int)measure.exponent);
  Certificate line = {0, 0, is_plain ? scale - measure.exponent : 0};

  GLOBAL const uint8_t* terms =
      launch.output + side->terms + index * panel->padded_terms * bytes_of(TYPE);
  GLOBAL uint8_t* residues =
      launch.output + side->residues +
      (index + batch * (side->padded_count - side->count)) * panel->padded_terms;
  const int64_t plane = side->batches * side->padded_count * panel->padded_terms;
  const int runs = is_real ? (int)(panel->padded_terms / RESIDUE_RUN) : 0;
  uint64_t changed = 0; /* A bit for each term of the runs that are held, the last run lowest. */
  int held = 0;
  ISOBIT_ROLLED for (int run = team.lane; run < runs; run += team.size) {
    Pack packs[RESIDUE_RUN / PER_PACK];
    ISOBIT_UNROLLED for (int at = 0; at < RESIDUE_RUN / PER_PACK; ++at) {
      packs[at] = load_pack(16, terms, run * (RESIDUE_RUN / PER_PACK) + at);
    }
    Whole wholes[RESIDUE_RUN];
    changed <<= RESIDUE_RUN;
    EACH_OF(RESIDUE_RUN, at) {
      const double x = isobit_wide_of_bits(
          word_of(TYPE, element_of(bytes_of(TYPE), &packs[at / PER_PACK], at % PER_PACK)));
      /* In one step if the factor allows, so that nothing underflows on the way. */
      const bool is_split = IS_LONG && (line.scale < -1000 || line.scale > 1000);
      const double scaled =
          is_split ? x * unit * isobit_wide_power(scale) : x * isobit_wide_power((int)line.scale);
      wholes[at] = round_scaled(IS_LONG, x, scaled, &line);
      changed |= !IS_LONG && fraction_of(scaled) != 0 ? 1u << at : 0;
    }
    GLOBAL uint8_t* target = residues + run * RESIDUE_RUN;
    EACH_OF(IS_LONG ? MOST_MODULI : MOST_SHORT_MODULI, at) {
      if (at >= (int)p->moduli.count) break;
      PARAMETER Modulus* modulus = &p->moduli.each[at];
      const Pack bytes = {
          {residues_of(modulus, IS_LONG, wholes), residues_of(modulus, IS_LONG, wholes + 4), 0, 0}};
      store_pack(RESIDUE_RUN, target, 0, bytes);
      target += plane;
    }
    /* Listing makes a warp's threads part ways, so it waits for a full word. */
    if (++held < 64 / RESIDUE_RUN && run + team.size < runs) continue;
    ISOBIT_ROLLED for (; changed != 0; changed &= changed - 1) {
      const int bit = 63 - isobit_leading_zeros64(changed & (0 - changed));
      const int entry = take_ticket(&rounded[team.index]);
      if (entry < MOST_ROUNDINGS)
        roundings->terms[entry] =
            (run - bit / RESIDUE_RUN * team.size) * RESIDUE_RUN + bit % RESIDUE_RUN;
    }
    held = 0;
  }
  ISOBIT_ROLLED for (int reach = team.size / 2; reach > 0; reach /= 2) {
    uint64_t largest = isobit_bits_of_wide(line.largest);
    uint64_t dropped = isobit_bits_of_wide(line.dropped);
    if (pass_down(&exchange, team, reach, &largest, &dropped)) {
      line.largest = fmax(line.largest, isobit_wide_of_bits(largest));
      line.dropped += isobit_wide_of_bits(dropped);
    }
  }
  synchronize();
  if (team.lane != 0 || !is_real) return;
  if (!IS_LONG) roundings->count = rounded[team.index];
  line.largest = is_plain ? line.largest + 0.5 : norm == 0 ? 0 : 1;
  if (!is_plain) line.dropped = norm;
  ((GLOBAL Certificate*)(launch.output + side->certificates))[index] = line;
}

ISOBIT_INLINE GLOBAL const signed char* residues_at(PARAMETER Panel* panel,
                                                    PARAMETER PackedLines* side, Launch launch,
                                                    int64_t modulus, int64_t batch, int64_t line) {
  const int64_t matrix = modulus * side->batches + (side->batches == 1 ? 0 : batch);
  return (GLOBAL const signed char*)(base_of(side, launch) + side->residues) +
         (matrix * side->padded_count + line) * panel->padded_terms;
}

/* Stands in for a vendor's product where there is none, and is not meant to be quick. */
KERNEL(multiply_residues, ResidueParameters, 4) {
  PARAMETER ResidueParameters* p = THE_PARAMETERS;
  PARAMETER Panel* panel = &p->product.panel;
  const Launch launch = THE_LAUNCH;
  const Place place =
      place_of(launch.group * GROUP + thread_index(), panel->rows.count, panel->columns.count);
  if (place.batch >= panel->batches) return;
  const int bytes = (int)p->sum_bytes;
  ISOBIT_ROLLED for (int64_t plane = 0; plane < p->segments * p->moduli.count; ++plane) {
    const int64_t segment = quotient_of(plane, p->moduli.count);
    const int64_t modulus = plane - segment * p->moduli.count;
    GLOBAL const signed char* a =
        residues_at(panel, &panel->rows, launch, modulus, place.batch, place.row);
    GLOBAL const signed char* b =
        residues_at(panel, &panel->columns, launch, modulus, place.batch, place.column);
    const int64_t end =
        segment + 1 < p->segments ? (segment + 1) * MOST_RESIDUE_TERMS : panel->padded_terms;
    int32_t sum = 0;
    for (int64_t at = segment * MOST_RESIDUE_TERMS; at < end; ++at) sum += a[at] * b[at];
    store_element(bytes, sums_at(panel, launch, bytes, place), plane * plane_of_sums(panel),
                  bytes == 1 ? least_residue(&p->moduli.each[modulus], sum) : (uint32_t)sum);
  }
}

KERNEL(rebuild, ResidueParameters, IS_LONG ? 3 : 2) {
  PARAMETER ResidueParameters* p = THE_PARAMETERS;
  PARAMETER Panel* panel = &p->product.panel;
  const Launch launch = THE_LAUNCH;
  Place place = place_of(launch.group * GROUP + thread_index(),
                         pieces_of(panel->rows.count, p->span), (panel->columns.count + 3) >> 2);
  place.row *= p->span;
  place.column *= 4;
  await_earlier_kernels();
  if (launch.group == 0 && thread_index() == 0) *calm_of(panel, launch) = 1;
  if (outputs_at(panel, place) == 0) return;
  const int rows =
      (int)(place.row + p->span < panel->rows.count ? p->span : panel->rows.count - place.row);
  ISOBIT_ROLLED for (uint32_t left = rebuild_plain_rows(p, launch, place, rows); left != 0;
                     left >>= 1) {
    if ((left & 1) != 0) rebuild_four(p, launch, place);
    ++place.row;
  }
}

#if TYPE == ISOBIT_F32

/* Adds what rounding took from the products of the listed terms: the fractions of one line, times
 * the other line, or if `whole` its integers. */
ISOBIT_INLINE isobit_pair_sum add_fractions(isobit_pair_sum sum, GLOBAL const Roundings* list,
                                            GLOBAL const uint32_t* line, double scale,
                                            GLOBAL const uint32_t* other, double other_scale,
                                            bool whole) {
  const int count = list->count;
  ISOBIT_ROLLED for (int first = 0; first < count; first += 4) {
    uint32_t terms[4];
    uint32_t factors[4];
    EACH_OF(4, at) {
      const int term = list->terms[isobit_min(first + at, count - 1)];
      terms[at] = first + at < count ? line[term] : 0;
      factors[at] = other[term];
    }
    EACH_OF(4, at) {
      const double factor = isobit_widen(ISOBIT_F32, factors[at]) * other_scale;
      /* Each of the two has 24 bits at most. */
      sum = isobit_pair_add(sum, fraction_of(isobit_widen(ISOBIT_F32, terms[at]) * scale) *
                                     (whole ? factor - fraction_of(factor) : factor));
    }
  }
  return sum;
}

ISOBIT_INLINE bool correct_output(PARAMETER ResidueParameters* p, Launch launch, Place place) {
  PARAMETER Panel* panel = &p->product.panel;
  const int64_t row = packed_index(&panel->rows, place.batch, place.row);
  const int64_t column = packed_index(&panel->columns, place.batch, place.column);
  GLOBAL const Roundings* of_row =
      (GLOBAL const Roundings*)(launch.a + panel->rows.roundings) + row;
  GLOBAL const Roundings* of_column =
      (GLOBAL const Roundings*)(launch.b + panel->columns.roundings) + column;
  const Certificate a = ((GLOBAL const Certificate*)(launch.a + panel->rows.certificates))[row];
  const Certificate b =
      ((GLOBAL const Certificate*)(launch.b + panel->columns.certificates))[column];
  if (isobit_max(of_row->count, of_column->count) > MOST_ROUNDINGS ||
      !isobit_wide_is_finite(a.dropped + b.dropped))
    return false;
  double pieces[MOST_PIECES] = {0, 0, 0, 0};
  const int bytes = (int)p->sum_bytes;
  GLOBAL const uint8_t* sums = sums_at(panel, launch, bytes, place);
  const int moduli = (int)p->moduli.count;
  int32_t residues[MOST_SHORT_MODULI];
  EACH_OF(MOST_SHORT_MODULI, at) {
    const int64_t index = (at < moduli ? at : 0) * plane_of_sums(panel);
    residues[at] = bytes == 1 ? ((GLOBAL const signed char*)sums)[index]
                              : ((GLOBAL const int32_t*)sums)[index];
  }
  EACH_OF(MOST_SHORT_MODULI, at) {
    if (at >= moduli) break;
    add_share(&p->moduli.each[at], shrink_sum(&p->moduli.each[at], residues[at]), 3, pieces);
  }
  const Certificate exact = {0, 0, 0};
  isobit_pair_sum sum = rebuild_sum(&p->moduli, 3, pieces, exact, exact);
  GLOBAL const uint32_t* a_terms = packed_terms(panel, &panel->rows, launch, row);
  GLOBAL const uint32_t* b_terms = packed_terms(panel, &panel->columns, launch, column);
  const double a_scale = isobit_wide_power((int)a.scale);
  const double b_scale = isobit_wide_power((int)b.scale);
  sum = add_fractions(sum, of_row, a_terms, a_scale, b_terms, b_scale, false);
  sum = add_fractions(sum, of_column, b_terms, b_scale, a_terms, a_scale, true);
  return decide_scaled(&p->product, launch, place, sum, -(int)(a.scale + b.scale));
}

/* Rounding changes few terms of a line, so adding back what it took is far quicker than redoing an
 * output. The sums are of one segment. */
KERNEL(correct, ResidueParameters, 3) {
  PARAMETER ResidueParameters* p = THE_PARAMETERS;
  PARAMETER Panel* panel = &p->product.panel;
  const Launch launch = THE_LAUNCH;
  const int64_t across = (panel->columns.count + 3) >> 2;
  const int64_t first = (launch.group * GROUP + thread_index()) * CORRECT_SPAN;
  const int64_t left = panel->batches * panel->rows.count * across - first;
  GLOBAL uint8_t* marks = launch.workspace + panel->marks + first;
  await_earlier_kernels();
  uint64_t open = 0;
  ISOBIT_UNROLLED for (int at = 0; at < CORRECT_SPAN; ++at) open |=
      at < left ? (uint64_t)marks[at] << 4 * at : 0;
  bool stays_open = false;
  ISOBIT_ROLLED for (; open != 0; open &= open - 1) {
    const int mark = 63 - isobit_leading_zeros64(open & (0 - open));
    Place place = place_of(first + mark / 4, panel->rows.count, across);
    place.column = 4 * place.column + mark % 4;
    if (correct_output(p, launch, place)) {
      marks[mark / 4] ^= (uint8_t)(1 << mark % 4);
    } else {
      stays_open = true;
    }
  }
  if (stays_open) lower_to(calm_of(panel, launch), 0);
}

#endif

#endif
