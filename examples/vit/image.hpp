// Reading JPEG and PNG files as 8-bit RGB. The decoders use integer arithmetic alone.
#pragma once

#include <cstdio>
#include <memory>
#include <span>

#include "model.hpp"

namespace vit {

// A view of pixels, whose steps can turn or mirror it.
struct Image {
  // Its contents are undefined, so a header that promises much costs nothing until data follows.
  static Image allocate(Size size, int64_t pixel_bytes = channels);

  [[nodiscard]] uint8_t* pixel(int64_t row, int64_t column) const {
    return corner + row * row_step + column * column_step;
  }
  [[nodiscard]] Image transposed() const {
    return {{size.width, size.height}, column_step, row_step, corner, memory};
  }
  [[nodiscard]] Image mirrored() const {
    return {size, row_step, -column_step, pixel(0, size.width - 1), memory};
  }

  Size size{};
  int64_t row_step = 0;
  int64_t column_step = 0;
  uint8_t* corner = nullptr;
  std::shared_ptr<uint8_t[]> memory;
};

// Upright, and with what is transparent laid over white. The content picks the format.
Image read_image(const std::string& path);

Image read_jpeg(std::FILE* file);
Image read_png(std::FILE* file);

// As Exif data, from its TIFF header on, says. Data that cannot be read leaves the image as it is.
Image turn_upright(Image image, std::span<const uint8_t> exif);

// x / 255, to the nearest integer.
inline uint8_t over_255(int x) { return static_cast<uint8_t>((x + 127) / 255); }

}  // namespace vit
