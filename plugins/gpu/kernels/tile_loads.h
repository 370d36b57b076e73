/* How kernels/tiles.cl brings its operands into local memory, and measures them on the way. For
 * each stage, a thread loads four neighbouring terms of one row and of one column. Offsets have 32
 * bits, which the plan sees to. */
#ifndef ISOBIT_PLUGINS_GPU_TILE_LOADS_H
#define ISOBIT_PLUGINS_GPU_TILE_LOADS_H

#include "plugins/gpu/kernels/tile_outputs.h"

#define STAGE_TERMS 16

typedef struct __attribute__((aligned(16))) Couple {
  double terms[2];
} Couple;

/* The tile's rows, and then its columns. With the padding, no two threads meet in a bank. */
typedef struct Stage {
  Couple couples[2 * TILE][STAGE_TERMS / 2 + 1];
} Stage;

/* The matrix unit gives a thread two neighbouring columns of each eight. They are stored in an
 * order that makes those of two such products four neighbouring outputs. */
ISOBIT_INLINE int column_in_slot(int slot) {
  return (slot & ~14) | (slot & 6) << 1 | (slot & 8) >> 2;
}
ISOBIT_INLINE int slot_of_column(int column) {
  return (column & ~14) | (column & 12) >> 1 | (column & 2) << 2;
}

/* Where a term of a convolution lies, from its patch's corner. */
typedef struct __attribute__((aligned(8))) Tap {
  int32_t offset;
  uint16_t down;
  uint16_t across;
} Tap;

/* Two batches of GROUP taps, so that one is worked out while the other is used. */
#define TAPS (2 * GROUP)

ISOBIT_INLINE void find_taps(PARAMETER Window* window, LOCAL Tap* taps, int begin, int first) {
  const Place at = place_of(begin + first + thread_index(), window->y.taps, window->x.taps);
  const int64_t down = at.row * window->y.dilation;
  const int64_t across = at.column * window->x.dilation;
  const Tap tap = {(int32_t)(at.batch * window->channel_stride + down * window->y.image_stride +
                             across * window->x.image_stride),
                   (uint16_t)down, (uint16_t)across};
  taps[(first + thread_index()) % TAPS] = tap;
}

typedef struct Loader {
  GLOBAL const uint8_t* start; /* Of its next four terms, or of its image. */
  int slot;                    /* Of its line, in a stage. */
  int quad;                    /* Which four terms of a stage. */
  int left; /* Of the segment's terms, from its next on; none beyond the panel's edge. */
  bool are_packs;
  int y; /* Of a patch's corner. */
  int x;
  double squares;
  uint32_t grain;
} Loader;

ISOBIT_INLINE Loader start_loader(PARAMETER ProductParameters* p, Launch launch, bool is_column,
                                  Place corner, int begin, int terms) {
  PARAMETER PackedLines* side = is_column ? &p->panel.columns : &p->panel.rows;
  PARAMETER Operand* operand = is_column ? &p->sums.b : &p->sums.a;
  PARAMETER Window* window = &p->sums.window;
  Loader loader;
  const int slot = side->are_closer != 0 ? thread_index() % TILE : thread_index() / 4;
  loader.slot = is_column ? TILE + slot : slot;
  loader.quad = side->are_closer != 0 ? thread_index() / TILE : thread_index() % 4;
  const int64_t index = is_column ? corner.column + column_in_slot(slot) : corner.row + slot;
  const Line line =
      find_line(&p->sums, operand, base_of(side, launch), p->panel.first_batch + corner.batch,
                side->first + (index < side->count ? index : 0));
  loader.left = (index < side->count ? terms : 0) - 4 * loader.quad;
  loader.y = (int)window_position(&window->y, line.y, 0);
  loader.x = (int)window_position(&window->x, line.x, 0);
  loader.start =
      line.start + (operand->windowed != 0
                        ? 0
                        : (begin + 4 * loader.quad) * operand->terms.strides[0] * bytes_of(TYPE));
  loader.are_packs =
      TYPE == ISOBIT_F32 && operand->terms.strides[0] == 1 && bytes_to_alignment(loader.start) == 0;
  loader.squares = 0;
  loader.grain = NO_GRAIN;
  return loader;
}

/* One term in each word, as it is stored. */
ISOBIT_INLINE Pack load_even_quad(PARAMETER Operand* operand, Loader* loader) {
  const int64_t stride = operand->terms.strides[0];
  Pack quad = empty_pack();
  if (loader->are_packs && loader->left >= 4) {
    quad = load_pack(16, loader->start, 0);
  } else {
    ISOBIT_UNROLLED for (int at = 0; at < 4; ++at) {
      if (at < loader->left)
        quad.words[at] = (uint32_t)load_element(bytes_of(TYPE), loader->start, at * stride);
    }
  }
  loader->start += STAGE_TERMS * stride * bytes_of(TYPE);
  loader->left -= STAGE_TERMS;
  return quad;
}

ISOBIT_INLINE Pack load_patch_quad(PARAMETER Window* window, LOCAL const Tap* taps, Loader* loader,
                                   int first) {
  const int corner =
      loader->y * (int)window->y.image_stride + loader->x * (int)window->x.image_stride;
  Pack quad = empty_pack();
  ISOBIT_UNROLLED for (int at = 0; at < 4; ++at) {
    const Tap tap = taps[(first & (TAPS - 1)) + 4 * loader->quad + at];
    const bool is_inside = ((uint32_t)(loader->y + tap.down) < (uint32_t)window->y.image_size) &
                           ((uint32_t)(loader->x + tap.across) < (uint32_t)window->x.image_size) &
                           (at < loader->left);
    if (is_inside)
      quad.words[at] = (uint32_t)load_element(bytes_of(TYPE), loader->start, corner + tap.offset);
  }
  loader->left -= STAGE_TERMS;
  return quad;
}

ISOBIT_INLINE void store_quad(LOCAL Stage* stage, Loader* loader, Pack quad) {
  Couple couples[2];
  ISOBIT_UNROLLED for (int at = 0; at < 4; ++at) {
    const float term = isobit_to_single(TYPE, quad.words[at]);
    loader->grain = finer_grain(loader->grain, grain_of(term));
    couples[at / 2].terms[at % 2] = term;
    loader->squares = fma((double)term, (double)term, loader->squares);
  }
  ISOBIT_UNROLLED for (int at = 0; at < 2; ++at) {
    stage->couples[loader->slot][2 * loader->quad + at] = couples[at];
  }
}

/* What each of a line's four threads measured. */
typedef struct Measuring {
  double squares[4][2 * TILE];
  uint32_t grains[4][2 * TILE];
  isobit_line lines[2 * TILE]; /* In the order of the outputs. */
} Measuring;

ISOBIT_INLINE void hand_in(LOCAL Measuring* measuring, Loader loader) {
  measuring->squares[loader.quad][loader.slot] = loader.squares;
  measuring->grains[loader.quad][loader.slot] = loader.grain;
}

ISOBIT_INLINE isobit_line measured_line(LOCAL const Measuring* measuring, int line) {
  double squares = 0;
  uint32_t grain = NO_GRAIN;
  ISOBIT_UNROLLED for (int quad = 0; quad < 4; ++quad) {
    squares += measuring->squares[quad][line];
    grain = finer_grain(grain, measuring->grains[quad][line]);
  }
  return line_of_grain(squares, grain);
}

#endif
