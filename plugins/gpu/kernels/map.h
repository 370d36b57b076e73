/* The frame of the elementwise kernels. A thread holds a batch of elements as words, of 64 bits if
 * TYPE has them and otherwise of 32. The dtypes and the map are the same in all threads, and are
 * chosen at run time, once a batch: that costs little, and one kernel serves them all. */
#ifndef ISOBIT_PLUGINS_GPU_MAP_H
#define ISOBIT_PLUGINS_GPU_MAP_H

#include "plugins/gpu/kernels/elements.h"

#if TYPE == ISOBIT_F64 || TYPE == ISOBIT_U64
#define WORD_BITS 64
typedef uint64_t Word;
typedef int64_t SignedWord;
#else
#define WORD_BITS 32
typedef uint32_t Word;
typedef int32_t SignedWord;
#endif

/* A file whose kernel needs few registers says so before it includes this. */
#ifndef LEAN
#define LEAN 0
#endif

#define RUNS MAP_RUNS(GROUP, LEAN, WORD_BITS == 64)
#define BATCH (RUNS * MAP_RUN)
#define EACH(at) ISOBIT_UNROLLED for (int at = 0; at < BATCH; ++at)

/* Neighbouring elements, as they lie in memory. */
typedef struct Run {
  Pack packs[WORD_BITS / 32];
} Run;

typedef struct Stored {
  Run runs[RUNS];
} Stored;

typedef struct Batch {
  Word words[BATCH];
} Batch;

ISOBIT_INLINE Run empty_run(void) {
  Run run;
  run.packs[0] = run.packs[WORD_BITS / 64] = empty_pack();
  return run;
}

/* A kernel for a TYPE of 16 bits takes no other size. */
ISOBIT_INLINE int size_in(PARAMETER Stream* stream) {
#if TYPE == ISOBIT_F16 || TYPE == ISOBIT_BF16
  (void)stream;
  return 2;
#else
  return (int)stream->bytes;
#endif
}

/* The last group is ragged and slow, so it goes first, where the others hide it. */
ISOBIT_INLINE Launch put_tail_first(PARAMETER MapParameters* p, Launch launch) {
  launch.group = launch.group == 0 ? (p->count - 1) / ((int64_t)GROUP * BATCH) : launch.group - 1;
  return launch;
}

/* Which run of the whole pass is this thread's run `run`. */
ISOBIT_INLINE int64_t run_index(Launch launch, int run) {
  return (launch.group * RUNS + run) * GROUP + thread_index();
}

ISOBIT_INLINE Run load_run(int bytes, GLOBAL const uint8_t* base, int64_t index) {
  Run run = empty_run();
  if (WORD_BITS == 64 && bytes == 8) {
    run.packs[0] = load_pack(16, base, 2 * index);
    run.packs[WORD_BITS / 64] = load_pack(16, base, 2 * index + 1);
  } else {
    run.packs[0] = bytes == 4   ? load_pack(16, base, index)
                   : bytes == 2 ? load_pack(8, base, index)
                                : load_pack(4, base, index);
  }
  return run;
}

ISOBIT_INLINE void store_run(int bytes, GLOBAL uint8_t* base, int64_t index, Run run) {
  if (WORD_BITS == 64 && bytes == 8) {
    store_pack(16, base, 2 * index, run.packs[0]);
    store_pack(16, base, 2 * index + 1, run.packs[WORD_BITS / 64]);
  }
  if (bytes == 4) store_pack(16, base, index, run.packs[0]);
  if (bytes == 2) store_pack(8, base, index, run.packs[0]);
  if (bytes == 1) store_pack(4, base, index, run.packs[0]);
}

ISOBIT_INLINE void spread_as(int bytes, const Run* run, Word* words) {
  ISOBIT_UNROLLED for (int at = 0; at < MAP_RUN; ++at) {
    words[at] = (Word)element_of(bytes, &run->packs[at * bytes / 16], at % (16 / bytes));
  }
}

ISOBIT_INLINE void spread(int bytes, const Run* run, Word* words) {
  if (WORD_BITS == 64 && bytes == 8)
    spread_as(WORD_BITS / 8, run, words);
  else if (bytes == 4)
    spread_as(4, run, words);
  else if (bytes == 2)
    spread_as(2, run, words);
  else
    spread_as(1, run, words);
}

ISOBIT_INLINE Run squeeze_as(int bytes, const Word* words) {
  Run run = empty_run();
  ISOBIT_UNROLLED for (int at = 0; at < MAP_RUN; ++at) {
    put_element(bytes, &run.packs[at * bytes / 16], at % (16 / bytes), words[at]);
  }
  return run;
}

ISOBIT_INLINE Run squeeze(int bytes, const Word* words) {
  if (WORD_BITS == 64 && bytes == 8) return squeeze_as(WORD_BITS / 8, words);
  return bytes == 4   ? squeeze_as(4, words)
         : bytes == 2 ? squeeze_as(2, words)
                      : squeeze_as(1, words);
}

/* Whether the run at `first` is whole and lies along the walk's first axis. */
ISOBIT_INLINE bool is_straight(PARAMETER Walk* walk, int64_t first, int64_t count) {
  return first + MAP_RUN <= count && (walk->rank == 1 || walk->sizes[0] % MAP_RUN == 0);
}

ISOBIT_INLINE bool starts_run(int bytes, GLOBAL const uint8_t* address) {
  return bytes_to_alignment(address) % isobit_min(MAP_RUN * bytes, 16) == 0;
}

/* Elements past the end are zero. */
ISOBIT_RARE Run gather_run(PARAMETER Stream* stream, GLOBAL const uint8_t* base, int64_t first,
                           int64_t count) {
  PARAMETER Walk* walk = &stream->walk;
  const int bytes = size_in(stream);
  const bool straight = is_straight(walk, first, count);
  const int64_t start = walk_offset(walk, first);
  if (straight && walk->strides[0] == 1 && starts_run(bytes, base + start * bytes)) {
    return load_run(bytes, base + start * bytes, 0);
  }
  Word words[MAP_RUN];
  ISOBIT_UNROLLED for (int at = 0; at < MAP_RUN; ++at) {
    const int64_t offset = straight ? start + at * walk->strides[0] : walk_offset(walk, first + at);
    words[at] = first + at < count ? (Word)load_element(bytes, base, offset) : 0;
  }
  return squeeze(bytes, words);
}

ISOBIT_RARE void scatter_run(PARAMETER Stream* stream, GLOBAL uint8_t* base, int64_t first,
                             int64_t count, Run run) {
  PARAMETER Walk* walk = &stream->walk;
  const int bytes = size_in(stream);
  const bool straight = is_straight(walk, first, count);
  const int64_t start = walk_offset(walk, first);
  if (straight && walk->strides[0] == 1 && starts_run(bytes, base + start * bytes)) {
    store_run(bytes, base + start * bytes, 0, run);
    return;
  }
  Word words[MAP_RUN];
  spread(bytes, &run, words);
  ISOBIT_UNROLLED for (int at = 0; at < MAP_RUN; ++at) {
    const int64_t offset = straight ? start + at * walk->strides[0] : walk_offset(walk, first + at);
    if (first + at < count) store_element(bytes, base, offset, words[at]);
  }
}

/* Whether the whole group finds its runs at once. */
ISOBIT_INLINE bool is_plain(PARAMETER MapParameters* p, Launch launch) {
  const size_t starts =
      (size_t)launch.a | (size_t)launch.b | (size_t)launch.c | (size_t)launch.output;
  return launch.group < p->plain_groups && (starts & 15) == 0;
}

ISOBIT_INLINE GLOBAL const uint8_t* input_of(Launch launch, int index) {
  return index == 0 ? launch.a : index == 1 ? launch.b : launch.c;
}

/* The sizes are constants, and no word is looked at before every load is on its way. */
ISOBIT_INLINE void load_plainly(PARAMETER MapParameters* p, Launch launch, int most,
                                int first_bytes, int bytes, Batch* batches) {
  Stored stored[MAP_INPUTS];
  ISOBIT_UNROLLED for (int input = 0; input < most; ++input) {
    const int size = input == 0 ? first_bytes : bytes;
    GLOBAL const uint8_t* start = input_of(launch, input) + run_index(launch, 0) * MAP_RUN * size;
    ISOBIT_UNROLLED for (int run = 0; run < RUNS; ++run) {
      stored[input].runs[run] =
          input < (int)p->input_count ? load_run(size, start, run * GROUP) : empty_run();
    }
  }
  ISOBIT_UNROLLED for (int at = 0; at < most * RUNS; ++at) {
    spread_as(at < RUNS ? first_bytes : bytes, &stored[at / RUNS].runs[at % RUNS],
              &batches[at / RUNS].words[at % RUNS * MAP_RUN]);
  }
}

/* Fills `most` batches, a constant; those that the pass has no input for are zero. The inputs have
 * one size of element, unless the first is a mask. */
ISOBIT_INLINE void load_inputs(PARAMETER MapParameters* p, Launch launch, int most, bool masked,
                               Batch* batches) {
  const int bytes = size_in(&p->inputs[masked ? 1 : 0]);
  if (!is_plain(p, launch)) {
    ISOBIT_UNROLLED for (int at = 0; at < most * RUNS; ++at) {
      PARAMETER Stream* stream = &p->inputs[at / RUNS];
      const Run run = at / RUNS < (int)p->input_count
                          ? gather_run(stream, input_of(launch, at / RUNS),
                                       run_index(launch, at % RUNS) * MAP_RUN, p->count)
                          : empty_run();
      spread(size_in(stream), &run, &batches[at / RUNS].words[at % RUNS * MAP_RUN]);
    }
  } else if (bytes == WORD_BITS / 8) {
    load_plainly(p, launch, most, masked ? 1 : WORD_BITS / 8, WORD_BITS / 8, batches);
  } else if (bytes == 4) {
    load_plainly(p, launch, most, masked ? 1 : 4, 4, batches);
  } else if (bytes == 2) {
    load_plainly(p, launch, most, masked ? 1 : 2, 2, batches);
  } else {
    load_plainly(p, launch, most, 1, 1, batches);
  }
}

ISOBIT_INLINE void store_plainly(Launch launch, int bytes, const Batch* batch) {
  GLOBAL uint8_t* start = launch.output + run_index(launch, 0) * MAP_RUN * bytes;
  ISOBIT_UNROLLED for (int run = 0; run < RUNS; ++run) {
    store_run(bytes, start, run * GROUP, squeeze_as(bytes, &batch->words[run * MAP_RUN]));
  }
}

/* Drops the bits that the output has no room for. */
ISOBIT_INLINE void store_batch(PARAMETER MapParameters* p, Launch launch, const Batch* batch) {
  const int bytes = size_in(&p->output);
  if (!is_plain(p, launch)) {
    ISOBIT_UNROLLED for (int run = 0; run < RUNS; ++run) {
      scatter_run(&p->output, launch.output, run_index(launch, run) * MAP_RUN, p->count,
                  squeeze(bytes, &batch->words[run * MAP_RUN]));
    }
  } else if (bytes == WORD_BITS / 8) {
    store_plainly(launch, WORD_BITS / 8, batch);
  } else if (bytes == 4) {
    store_plainly(launch, 4, batch);
  } else if (bytes == 2) {
    store_plainly(launch, 2, batch);
  } else {
    store_plainly(launch, 1, batch);
  }
}

/* A case of a switch that sets `result` from x, y and z, the words of `inputs`. */
#define MAP_CASE(label, expression)                                                         \
  case label:                                                                               \
    EACH(at) {                                                                              \
      const Word x = inputs[0].words[at], y = inputs[1].words[at], z = inputs[2].words[at]; \
      (void)x, (void)y, (void)z;                                                            \
      result.words[at] = (Word)(expression);                                                \
    }                                                                                       \
    break;

#endif
