// A convolution's images as a matrix of patches.
#pragma once

#include "plugins/cpu/access.hpp"

namespace isobit::cpu {

// Some columns of the row `term`. For each stretch of them that is not padding, it calls
// read(offset, walk, count, column): where in the image it lies, and where among those columns.
template <class Read>
void for_each_patch_stretch(const Window& window, int64_t term, Range columns, Read read) {
  const WindowAxis& y = window.y;
  const WindowAxis& x = window.x;
  const int64_t line_of_taps = quotient_of(term, x.taps);
  const int64_t channel = quotient_of(line_of_taps, y.taps);
  const int64_t tap_y = line_of_taps - channel * y.taps;
  // The outputs [inside_from, inside_to) of a line see the image through this tap.
  const int64_t start_x = window_position(&x, 0, term - line_of_taps * x.taps);
  const auto outputs_before = [&](int64_t position) {
    return quotient_of(std::max<int64_t>(position - start_x, 0) + x.stride - 1, x.stride);
  };
  const int64_t inside_from = outputs_before(0);
  const int64_t inside_to = outputs_before(x.image_size);
  const Walk along_line{1, {x.outputs}, {x.stride < x.image_size ? x.stride * x.image_stride : 0}};

  const int64_t end = columns.first + columns.count;
  for (int64_t line = quotient_of(columns.first, x.outputs); line * x.outputs < end; ++line) {
    const int64_t image_y = window_position(&y, line, tap_y);
    const int64_t line_start = line * x.outputs;
    const int64_t from = std::max(inside_from, columns.first - line_start);
    const int64_t to = std::min({inside_to, x.outputs, end - line_start});
    if (image_y < 0 || image_y >= y.image_size || from >= to) continue;
    read(channel * window.channel_stride + image_y * y.image_stride +
             (start_x + from * x.stride) * x.image_stride,
         along_line, to - from, line_start + from - columns.first);
  }
}

}  // namespace isobit::cpu
