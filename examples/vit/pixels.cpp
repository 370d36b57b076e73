// Resizing is two passes of a filter in fixed point, each rounded to bytes. The filter's weights
// come from unfused f64 additions, multiplications and divisions, which all machines round alike.
#include "pixels.hpp"

#include <cmath>
#include <numeric>

namespace vit {
namespace {

constexpr int weight_bits = 22;

double filter_at(Filter filter, double distance) {
  if (filter == Filter::bilinear) return std::max(1 - distance, 0.0);
  // Keys's cubic, with a = -1/2.
  if (distance < 1) return (1.5 * distance - 2.5) * distance * distance + 1;
  return distance < 2 ? (((distance - 5) * distance + 8) * distance - 4) * -0.5 : 0;
}

struct Taps {
  int64_t first;
  std::vector<int32_t> weights;
};

// What makes one place of a line, when `from` places become `to`.
Taps taps_for(Filter filter, int64_t place, int64_t from, int64_t to) {
  const double step = static_cast<double>(from) / static_cast<double>(to);
  // In shrinking the filter widens, so that every pixel counts.
  const double stretch = std::max(step, 1.0);
  const double reach = (filter == Filter::bilinear ? 1 : 2) * stretch;
  const double centre = (static_cast<double>(place) + 0.5) * step;
  const auto nearest = [&](double edge) {
    return std::clamp<int64_t>(static_cast<int64_t>(std::floor(edge + 0.5)), 0, from);
  };
  Taps taps{nearest(centre - reach), {}};
  std::vector<double> weights;
  for (int64_t at = taps.first; at < nearest(centre + reach); ++at) {
    const double offset = static_cast<double>(at) - centre + 0.5;
    weights.push_back(filter_at(filter, std::abs(offset * (1 / stretch))));
  }
  const double total = std::accumulate(weights.begin(), weights.end(), 0.0);
  for (const double weight : weights)
    taps.weights.push_back(std::lround(std::ldexp(weight / total, weight_bits)));
  return taps;
}

Image with_width(const Image& image, int64_t width, Filter filter) {
  std::vector<Taps> columns;
  for (int64_t column = 0; column < width; ++column)
    columns.push_back(taps_for(filter, column, image.size.width, width));
  const Image result = Image::allocate({image.size.height, width});
  for (int64_t row = 0; row < image.size.height; ++row) {
    for (int64_t column = 0; column < width; ++column) {
      for (int64_t channel = 0; channel < channels; ++channel) {
        int64_t sum = 1 << (weight_bits - 1);
        int64_t at = columns[column].first;
        for (const int64_t weight : columns[column].weights)
          sum += weight * image.pixel(row, at++)[channel];
        result.pixel(row, column)[channel] = std::clamp<int64_t>(sum >> weight_bits, 0, 255);
      }
    }
  }
  return result;
}

Image resize(Image image, Size size, Filter filter) {
  const auto with_height = [&](const Image& given) {
    return with_width(given.transposed(), size.height, filter).transposed();
  };
  // Widening a very tall image first would take much memory.
  if (image.size.height > std::max(100 * image.size.width, size.height)) image = with_height(image);
  return with_height(with_width(image, size.width, filter));
}

}  // namespace

void append_pixels(const Image& image, Size size, const Preprocessing& preprocessing,
                   std::vector<float>& values) {
  const Image resized = resize(image, size, preprocessing.filter);
  for (int64_t channel = 0; channel < channels; ++channel) {
    for (int64_t row = 0; row < size.height; ++row) {
      for (int64_t column = 0; column < size.width; ++column) {
        const auto scaled =
            static_cast<float>(resized.pixel(row, column)[channel] * preprocessing.scale);
        values.push_back((scaled - preprocessing.mean[channel]) / preprocessing.deviation[channel]);
      }
    }
  }
}

}  // namespace vit
