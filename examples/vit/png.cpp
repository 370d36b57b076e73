#include <png.h>

#include <array>

#include "image.hpp"

namespace vit {
namespace {

class PngReader {
 public:
  PngReader()
      : state_(png_create_read_struct(PNG_LIBPNG_VER_STRING, this, fail,
                                      [](png_structp, const char*) {})),
        info_(png_create_info_struct(state_)) {}
  PngReader(const PngReader&) = delete;
  PngReader& operator=(const PngReader&) = delete;
  ~PngReader() { png_destroy_read_struct(&state_, &info_, nullptr); }

  Image read(std::FILE* file) {
    if (info_ == nullptr) throw std::bad_alloc();
    int passes = 0;
    guarded([&] {
      png_set_read_fn(state_, file, read_bytes);
      png_read_info(state_, info_);
      png_set_expand(state_);
      png_set_strip_16(state_);
      png_set_gray_to_rgb(state_);
      passes = png_set_interlace_handling(state_);
      png_read_update_info(state_, info_);
    });
    const Image image =
        Image::allocate({png_get_image_height(state_, info_), png_get_image_width(state_, info_)},
                        png_get_channels(state_, info_));
    guarded([&] {
      for (int pass = 0; pass < passes; ++pass) {
        for (int64_t row = 0; row < image.size.height; ++row)
          png_read_row(state_, image.pixel(row, 0), nullptr);
      }
      png_read_end(state_, info_);
    });
    if (image.column_step > channels) lay_over_white(image);
    png_uint_32 exif_bytes = 0;
    png_bytep exif = nullptr;
    png_get_eXIf_1(state_, info_, &exif_bytes, &exif);
    return turn_upright(image, {exif, exif_bytes});
  }

 private:
  // An error jumps out of `calls`, which must hold nothing with a destructor.
  template <class Calls>
  void guarded(Calls calls) {
    if (setjmp(png_jmpbuf(state_)) == 0) return calls();
    refuse(std::string("it is a damaged PNG image: ") + message_.data());
  }

  [[noreturn]] static void fail(png_structp state, const char* message) {
    auto& kept = static_cast<PngReader*>(png_get_error_ptr(state))->message_;
    std::snprintf(kept.data(), kept.size(), "%s", message);
    png_longjmp(state, 1);
  }

  static void read_bytes(png_structp state, png_bytep target, size_t bytes) {
    if (std::fread(target, 1, bytes, static_cast<std::FILE*>(png_get_io_ptr(state))) != bytes)
      png_error(state, "the file ends too soon");
  }

  static void lay_over_white(const Image& image) {
    for (int64_t index = 0; index < image.size.height * image.size.width; ++index) {
      uint8_t* const pixel = image.pixel(0, index);
      for (int64_t at = 0; at < channels; ++at)
        pixel[at] = over_255(pixel[at] * pixel[3] + 255 * (255 - pixel[3]));
    }
  }

  std::array<char, 256> message_{};
  png_structp state_;
  png_infop info_;
};

}  // namespace

Image read_png(std::FILE* file) { return PngReader().read(file); }

}  // namespace vit
