// A convolution's images as a matrix of patches.
#pragma once

#include "plugins/cpu/access.hpp"

namespace isobit::cpu {

struct Tap {
  int64_t channel;
  int64_t y;
  int64_t x;
};

inline Tap tap_of(const Window& window, int64_t term) {
  const int64_t line = quotient_of(term, window.x.taps);
  const int64_t channel = quotient_of(line, window.y.taps);
  return {channel, line - channel * window.y.taps, term - line * window.x.taps};
}

// Some columns of the row `term`. For each stretch of them that is not padding, it calls
// read(offset, walk, count, column): where in the image it lies, and where among those columns.
template <class Read>
void for_each_patch_stretch(const Window& window, int64_t term, Range columns, Read read) {
  const WindowAxis& y = window.y;
  const WindowAxis& x = window.x;
  const Tap tap = tap_of(window, term);
  // The outputs [inside_from, inside_to) of a line see the image through this tap.
  const int64_t start_x = window_position(&x, 0, tap.x);
  const auto outputs_before = [&](int64_t position) {
    return quotient_of(std::max<int64_t>(position - start_x, 0) + x.stride - 1, x.stride);
  };
  const int64_t inside_from = outputs_before(0);
  const int64_t inside_to = outputs_before(x.image_size);
  const Walk along_line{1, {x.outputs}, {x.stride < x.image_size ? x.stride * x.image_stride : 0}};

  const int64_t end = columns.first + columns.count;
  for (int64_t line = quotient_of(columns.first, x.outputs); line * x.outputs < end; ++line) {
    const int64_t image_y = window_position(&y, line, tap.y);
    const int64_t line_start = line * x.outputs;
    const int64_t from = std::max(inside_from, columns.first - line_start);
    const int64_t to = std::min({inside_to, x.outputs, end - line_start});
    if (image_y < 0 || image_y >= y.image_size || from >= to) continue;
    read(tap.channel * window.channel_stride + image_y * y.image_stride +
             (start_x + from * x.stride) * x.image_stride,
         along_line, to - from, line_start + from - columns.first);
  }
}

// Some terms of one column. It calls read(offset, term) for each that is not padding, counting the
// terms from the first of them.
template <class Read>
void for_each_patch_element(const Window& window, Range terms, int64_t column, Read read) {
  const WindowAxis y = window.y;
  const WindowAxis x = window.x;
  const int64_t line = quotient_of(column, x.outputs);
  Tap tap = tap_of(window, terms.first);
  for (int64_t at = 0; at < terms.count; ++at) {
    const int64_t image_y = window_position(&y, line, tap.y);
    const int64_t image_x = window_position(&x, column - line * x.outputs, tap.x);
    if (image_y >= 0 && image_y < y.image_size && image_x >= 0 && image_x < x.image_size) {
      read(
          tap.channel * window.channel_stride + image_y * y.image_stride + image_x * x.image_stride,
          at);
    }
    if (++tap.x < x.taps) continue;
    tap.x = 0;
    if (++tap.y == y.taps) tap = {tap.channel + 1, 0, 0};
  }
}

// Whether the outputs lie as the image does. A row of patches is then one stretch of the image,
// with zeros where it passes the top or the bottom, and where it wraps round the sides.
inline bool keeps_image_layout(const Window& window) {
  const WindowAxis& x = window.x;
  return x.stride == 1 && window.y.stride == 1 && x.outputs == x.image_size &&
         x.image_stride == 1 && window.y.image_stride == x.image_size;
}

struct Stretch {
  int64_t first;  // Among the columns.
  int64_t count;
  int64_t offset;  // In the image.
};

inline Stretch shifted_image(const Window& window, int64_t term, Range columns) {
  const Tap tap = tap_of(window, term);
  const int64_t width = window.x.image_size;
  const int64_t down = window_position(&window.y, 0, tap.y);
  const int64_t right = window_position(&window.x, 0, tap.x);
  if (std::abs(right) >= width || down >= window.y.image_size || -down >= window.y.outputs)
    return {};
  const int64_t start = down * width + right + columns.first;
  const int64_t first = std::clamp<int64_t>(-start, 0, columns.count);
  const int64_t end = std::clamp(window.y.image_size * width - start, first, columns.count);
  if (first == end) return {};
  return {first, end - first, tap.channel * window.channel_stride + start + first};
}

// Calls clear(column) for each of the columns where that stretch wraps.
template <class Clear>
void for_each_side_padding(const Window& window, int64_t term, Range columns, Clear clear) {
  const int64_t width = window.x.image_size;
  const int64_t right = window_position(&window.x, 0, tap_of(window, term).x);
  const int64_t line_start = quotient_of(columns.first, width) * width - columns.first;
  for (int64_t step = 0; step < std::min(std::abs(right), width); ++step) {
    const int64_t first = line_start + (right < 0 ? step : width - 1 - step);
    for (int64_t at = first < 0 ? first + width : first; at < columns.count; at += width) clear(at);
  }
}

}  // namespace isobit::cpu
