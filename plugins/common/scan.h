/* cumsum, for the CPU and the GPUs alike, as three rounds of independent items: the exact sum of
 * each segment of each line; the sums of those before each segment; and the outputs.
 *
 * A segment's prefixes are kept in a tally. Where that leaves one undecided, a full sum catches up
 * from where it last stopped, so no term is added to it twice. */
#ifndef ISOBIT_PLUGINS_COMMON_SCAN_H
#define ISOBIT_PLUGINS_COMMON_SCAN_H

#include "plugins/common/fold.h"

#define SCAN_BLOCK 128

typedef struct Segment {
  GLOBAL const uint8_t* terms; /* Of the whole line. */
  int64_t line;
  int64_t index;
  int64_t begin;
  int64_t end;
} Segment;

/* Neighbouring items are on neighbouring lines. */
ISOBIT_INLINE Segment find_segment(PARAMETER ScanParameters* p, GLOBAL const uint8_t* x,
                                   int64_t item) {
  Segment segment;
  segment.index = quotient_of(item, p->lines);
  segment.line = item - segment.index * p->lines;
  segment.terms =
      x + walk_offset(&p->starts, segment.line) * real_bytes((isobit_dtype)p->folding.dtype);
  segment.begin = segment.index * p->segment_terms;
  segment.end =
      segment.begin + p->segment_terms < p->length ? segment.begin + p->segment_terms : p->length;
  return segment;
}

ISOBIT_INLINE uint64_t scanned_word(PARAMETER ScanParameters* p, isobit_dtype dtype,
                                    Segment segment, int64_t at) {
  return word_of(dtype, load_element(real_bytes(dtype), segment.terms, at * p->stride));
}

ISOBIT_RARE void catch_up(PARAMETER ScanParameters* p, Segment segment, int64_t begin, int64_t end,
                          isobit_full_sum* sum) {
  const isobit_dtype dtype = (isobit_dtype)p->folding.dtype;
  ISOBIT_ROLLED for (int64_t at = begin; at < end; ++at) {
    add_exactly(sum, word_dtype_of(dtype), scanned_word(p, dtype, segment, at));
  }
}

/* A stored sum has the two counts of infinities, and then the digits that its dtype can reach. */
ISOBIT_INLINE int stored_digit(PARAMETER ScanParameters* p, int word) {
  return word < 2 ? ISOBIT_FULL_FINITE_DIGITS + word : (int)p->first_digit + word - 2;
}

ISOBIT_INLINE void start_full_sum(PARAMETER ScanParameters* p, isobit_full_sum* sum) {
  isobit_full_clear(sum);
  isobit_full_reach(sum, (int)p->first_digit, (int)(p->first_digit + p->words) - 2);
}

/* Whether the tally holds a rounded sum's terms exactly. */
ISOBIT_INLINE bool is_whole_story(Tally tally) {
#ifdef ISOBIT_NO_F64
  (void)tally;
  return false;
#else
  return tally.third == 0;
#endif
}

/* Round 1, for lines * (segments - 1) items. `dtype` is the input's; a constant makes it quick. */
ISOBIT_INLINE void sum_segment(PARAMETER ScanParameters* p, isobit_dtype dtype,
                               GLOBAL const uint8_t* x, GLOBAL int64_t* sums, int64_t item) {
  const Segment segment = find_segment(p, x, item);
  const int rule = p->folding.rule == FOLD_SUM ? FOLD_SUM : FOLD_WRAPPED_SUM;
  Tally tally = empty_tally();
  ISOBIT_ROLLED for (int64_t at = segment.begin; at < segment.end; ++at) {
    tally = add_term(rule, word_dtype_of(dtype), tally, scanned_word(p, dtype, segment, at), 0);
  }
  if (rule != FOLD_SUM) {
    sums[item] = (int64_t)tally.first;
    return;
  }
  isobit_full_sum sum;
  start_full_sum(p, &sum);
  if (is_whole_story(tally)) {
    isobit_full_add(&sum, tally.first);
    isobit_full_add(&sum, tally.second);
  } else {
    catch_up(p, segment, segment.begin, segment.end, &sum);
  }
  isobit_full_carry(&sum);
  ISOBIT_ROLLED for (int word = 0; word < p->words; ++word) {
    sums[item * p->words + word] = sum.digits[stored_digit(p, word)];
  }
}

/* Round 2 goes by blocks of segments, since a GPU's thread is slow on a long chain. First each
 * block gets its own prefixes, for lines * words * blocks items; then, `across` them and for lines
 * * words items, the last segment of each block gets those of all. */
ISOBIT_INLINE void add_up_segments(PARAMETER ScanParameters* p, GLOBAL int64_t* sums, bool across,
                                   int64_t item) {
  const int64_t spacing = p->lines * p->words;
  const int64_t block = quotient_of(item, spacing);
  const int64_t first = across ? SCAN_BLOCK - 1 : block * SCAN_BLOCK;
  const int64_t end =
      across || first + SCAN_BLOCK >= p->segments ? p->segments - 1 : first + SCAN_BLOCK;
  uint64_t total = 0;
  ISOBIT_ROLLED for (int64_t segment = first; segment < end; segment += across ? SCAN_BLOCK : 1) {
    GLOBAL int64_t* word = sums + (segment - block) * spacing + item;
    total += (uint64_t)*word;
    *word = (int64_t)total;
  }
}

/* A word of the sum of all segments before this one, which is not the first. */
ISOBIT_INLINE int64_t word_before(PARAMETER ScanParameters* p, GLOBAL const int64_t* sums,
                                  Segment segment, int word) {
  const int64_t in_block = segment.index % SCAN_BLOCK;
  GLOBAL const int64_t* last =
      sums + ((segment.index - 1) * p->lines + segment.line) * p->words + word;
  const bool needs_earlier = in_block != 0 && segment.index > SCAN_BLOCK;
  return (int64_t)((uint64_t)*last +
                   (needs_earlier ? (uint64_t) * (last - in_block * p->lines * p->words) : 0));
}

/* The two f64 values nearest to a full sum, which keeps its value. */
ISOBIT_RARE Tally tally_of_full_sum(isobit_full_sum* sum) {
  Tally tally = empty_tally();
#ifndef ISOBIT_NO_F64
  tally.first = isobit_full_round(ISOBIT_F64, sum, 1);
  if (!isobit_is_finite(ISOBIT_F64, tally.first)) return tally;
  isobit_full_add(sum, tally.first ^ TOP_BIT);
  tally.second = isobit_full_round(ISOBIT_F64, sum, 1);
  isobit_full_add(sum, tally.second ^ TOP_BIT);
  tally.third = isobit_full_round(ISOBIT_F64, sum, 1) & ~TOP_BIT;
  isobit_full_add(sum, tally.first);
  isobit_full_add(sum, tally.second);
#else
  (void)sum;
#endif
  return tally;
}

/* Round 3, for lines * segments items. `out_dtype` is the output's. */
ISOBIT_INLINE void write_segment(PARAMETER ScanParameters* p, isobit_dtype dtype,
                                 isobit_dtype out_dtype, GLOBAL const uint8_t* x,
                                 GLOBAL const int64_t* sums, GLOBAL uint8_t* output, int64_t item) {
  const Segment segment = find_segment(p, x, item);
  const int rule = isobit_is_float(out_dtype) ? FOLD_SUM : FOLD_WRAPPED_SUM;
  Tally tally = empty_tally();
  isobit_full_sum sum;
  isobit_full_clear(&sum);
  if (segment.index > 0 && rule == FOLD_SUM) {
    start_full_sum(p, &sum);
    ISOBIT_ROLLED for (int word = 0; word < p->words; ++word) {
      sum.digits[stored_digit(p, word)] = word_before(p, sums, segment, word);
    }
    tally = tally_of_full_sum(&sum);
  } else if (segment.index > 0) {
    tally.first = (uint64_t)word_before(p, sums, segment, 0);
  }
  output += walk_offset(&p->out_starts, segment.line) * real_bytes(out_dtype);
  int64_t caught_up = segment.begin;
  ISOBIT_ROLLED for (int64_t at = segment.begin; at < segment.end; ++at) {
    const int64_t last = at - p->exclusive;
    if (last >= segment.begin) {
      tally = add_term(rule, word_dtype_of(dtype), tally, scanned_word(p, dtype, segment, last), 0);
    }
    uint64_t bits = tally.first;
    if (rule == FOLD_SUM && !isobit_pair_decide(out_dtype, pair_of(tally), 1, &bits)) {
      catch_up(p, segment, caught_up, last + 1, &sum);
      caught_up = last + 1;
      bits = isobit_full_round(out_dtype, &sum, 1);
      tally = tally_of_full_sum(&sum);
    }
    store_element(real_bytes(out_dtype), output, at * p->out_stride, bits);
  }
}

#endif
