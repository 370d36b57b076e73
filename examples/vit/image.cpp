#include "image.hpp"

#include <fmt/format.h>

#include <cerrno>
#include <cstring>

namespace vit {
namespace {

// Above the 200 megapixels of the largest phone cameras.
constexpr int64_t most_pixels = int64_t{1} << 28;

Image read_either_format(const std::string& path) {
  const std::unique_ptr<std::FILE, int (*)(std::FILE*)> file(std::fopen(path.c_str(), "rbe"),
                                                             std::fclose);
  if (!file) refuse(fmt::format("cannot open: {}", std::strerror(errno)));
  // One byte can be put back even into a pipe. Each decoder checks the rest of its signature.
  const int first = std::ungetc(std::fgetc(file.get()), file.get());
  if (std::ferror(file.get()) != 0) refuse(fmt::format("cannot read: {}", std::strerror(errno)));
  if (first == 0xFF) return read_jpeg(file.get());
  if (first == 0x89) return read_png(file.get());
  refuse(first == EOF ? "it is empty" : "it is neither a JPEG nor a PNG image; convert it to one");
}

// From 1, for upright, to 8; or 0.
uint64_t orientation_in(std::span<const uint8_t> exif) {
  constexpr uint64_t orientation_tag = 0x112;
  constexpr uint64_t entry_bytes = 12;
  const auto number = [&](uint64_t offset, uint64_t bytes) {
    uint64_t value = 0;
    for (uint64_t at = 0; at < bytes && offset + bytes <= exif.size(); ++at)
      value = value << 8 | exif[offset + (exif[0] == 'M' ? at : bytes - 1 - at)];
    return value;
  };
  const uint64_t directory = number(4, 4);
  for (uint64_t index = 0; index < number(directory, 2); ++index) {
    const uint64_t entry = directory + 2 + index * entry_bytes;
    const bool is_long = number(entry + 2, 2) == 4;
    if (number(entry, 2) == orientation_tag) return number(entry + 8, is_long ? 4 : 2);
  }
  return 0;
}

}  // namespace

Image Image::allocate(Size size, int64_t pixel_bytes) {
  if (size.height * size.width > most_pixels) {
    refuse(fmt::format("it has {}x{} pixels, and the limit is {} in all", size.width, size.height,
                       most_pixels));
  }
  const std::shared_ptr<uint8_t[]> memory(new uint8_t[size.height * size.width * pixel_bytes]);
  return {size, size.width * pixel_bytes, pixel_bytes, memory.get(), memory};
}

Image turn_upright(Image image, std::span<const uint8_t> exif) {
  const uint64_t orientation = orientation_in(exif);
  if (orientation < 2 || orientation > 8) return image;
  const uint64_t bits = orientation - 1;
  if ((bits & 4) != 0) image = image.transposed();
  if (((bits ^ bits >> 1) & 1) != 0) image = image.mirrored();
  return (bits & 2) != 0 ? image.transposed().mirrored().transposed() : image;
}

Image read_image(const std::string& path) {
  try {
    return read_either_format(path);
  } catch (const isobit::Error& error) {
    refuse(path + ": " + error.what());
  }
}

}  // namespace vit
