/* conv2d with a few short filters in each group, as a depthwise one has. A thread takes some
 * outputs of one filter, with a running bound for each, and redoes alone what that leaves open.
 * Offsets have 32 bits, which the plan sees to. */
#include <isobit/arithmetic/exact_sum.h>

#include "plugins/gpu/kernels/deciding.h"

ISOBIT_RARE uint32_t redo_output(PARAMETER Sums* sums, Line filter, Line patch, isobit_wide bias) {
  isobit_long_sum overflow;
  isobit_exact_sum sum = isobit_exact_zero();
  isobit_exact_add(&sum, &overflow, bias);
  ISOBIT_ROLLED for (int64_t term = 0; term < sums->terms; ++term) {
    isobit_exact_add(&sum, &overflow,
                     isobit_wide_mul(isobit_widen(TYPE, load_even(&sums->a, filter, term)),
                                     isobit_widen(TYPE, load_term(sums, &sums->b, patch, term))));
  }
  return isobit_exact_round((isobit_dtype)sums->folding.out_dtype, sum, &overflow, 1);
}

/* Marks the outputs that stay open. */
ISOBIT_INLINE uint32_t store_decided(PARAMETER Sums* sums, Launch launch, isobit_dtype dtype,
                                     bool has_one_stride, int64_t start, int first, int apart,
                                     const isobit_estimate* estimates, isobit_wide bias) {
  uint32_t open = 0;
  EACH_OF(WINDOW_SPAN, at) {
    const int column = first + at * apart;
    if (column >= (int)sums->columns) break;
    uint32_t bits = 0;
    open |= isobit_decide(dtype, isobit_estimate_add(estimates[at], bias), 1, &bits) ? 0 : 1u << at;
    const int64_t offset = has_one_stride ? column * sums->output.columns.strides[0]
                                          : walk_offset(&sums->output.columns, column);
    store_element(bytes_of(dtype), launch.output, start + offset,
                  sums->folding.relu != 0 ? isobit_relu(dtype, bits) : bits);
  }
  return open;
}

KERNEL(short_windows, WindowParameters, 3) {
  PARAMETER Sums* sums = &THE_PARAMETERS->sums;
  PARAMETER Window* window = &sums->window;
  const Launch launch = THE_LAUNCH;
  const int apart = (int)pieces_of(sums->columns, WINDOW_SPAN);
  Place place = place_of(launch.group * GROUP + thread_index(), sums->rows, apart);
  if (launch.group * GROUP + thread_index() >= THE_PARAMETERS->threads) return;
  const Line filter = find_line(sums, &sums->a, launch.a, place.batch, place.row);
  Line patch = find_line(sums, &sums->b, launch.b, place.batch, 0);
  const int y_stride = (int)window->y.image_stride;
  const int x_stride = (int)window->x.image_stride;
  int ys[WINDOW_SPAN];
  int xs[WINDOW_SPAN];
  isobit_estimate estimates[WINDOW_SPAN];
  EACH_OF(WINDOW_SPAN, at) {
    const uint32_t column =
        (uint32_t)isobit_min((int)place.column + at * apart, (int)sums->columns - 1);
    const uint32_t line = column / (uint32_t)window->x.outputs;
    ys[at] = (int)line * (int)window->y.stride - (int)window->y.padding;
    xs[at] = (int)(column - line * (uint32_t)window->x.outputs) * (int)window->x.stride -
             (int)window->x.padding;
    estimates[at] = isobit_estimate_of(isobit_wide_zero());
  }
  int down = 0;
  int across = 0;
  int channel = 0;
  ISOBIT_ROLLED for (int term = 0; term < (int)sums->terms; ++term) {
    const uint32_t weight = load_even(&sums->a, filter, term);
    uint32_t pixels[WINDOW_SPAN];
    EACH_OF(WINDOW_SPAN, at) {
      const int y = ys[at] + down * (int)window->y.dilation;
      const int x = xs[at] + across * (int)window->x.dilation;
      const bool is_inside = (uint32_t)y < (uint32_t)window->y.image_size &&
                             (uint32_t)x < (uint32_t)window->x.image_size;
      pixels[at] = is_inside ? (uint32_t)load_element(bytes_of(TYPE), patch.start,
                                                      channel + y * y_stride + x * x_stride)
                             : 0;
    }
    EACH_OF(WINDOW_SPAN, at) {
      estimates[at] = isobit_estimate_add(
          estimates[at],
          isobit_wide_mul(isobit_widen(TYPE, weight), isobit_widen(TYPE, pixels[at])));
    }
    if (++across < (int)window->x.taps) continue;
    across = 0;
    if (++down < (int)window->y.taps) continue;
    down = 0;
    channel += (int)window->channel_stride;
  }
  const int first = (int)place.column;
  place.column = 0;
  /* A filter has one bias. */
  const isobit_wide bias = has_bias(sums) ? load_bias(sums, launch, place) : isobit_wide_zero();
  const int64_t start = offset_in(&sums->output, place);
  const isobit_dtype dtype = (isobit_dtype)sums->folding.out_dtype;
  uint32_t open = 0;
#ifdef __CUDACC__
  if (dtype == TYPE && sums->output.columns.rank == 1) {
    open = store_decided(sums, launch, TYPE, true, start, first, apart, estimates, bias);
  } else
#endif
  {
    open = store_decided(sums, launch, dtype, false, start, first, apart, estimates, bias);
  }
  ISOBIT_ROLLED for (int64_t column = first; open != 0; open >>= 1, column += apart) {
    if ((open & 1) == 0) continue;
    patch.y = quotient_of(column, window->x.outputs);
    patch.x = column - patch.y * window->x.outputs;
    store_at(sums, launch, start + walk_offset(&sums->output.columns, column),
             redo_output(sums, filter, patch, bias));
  }
}
