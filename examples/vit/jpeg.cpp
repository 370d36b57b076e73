#include <array>
#include <csetjmp>
#include <cstring>

#include "image.hpp"

// These need <cstdio> first, and this order.
// clang-format off
#include <jpeglib.h>
#include <jerror.h>
// clang-format on

namespace vit {
namespace {

class JpegReader {
 public:
  JpegReader() {
    state_.err = jpeg_std_error(&errors_);
    state_.client_data = this;
    errors_.error_exit = fail;
    errors_.emit_message = warn;
  }
  JpegReader(const JpegReader&) = delete;
  JpegReader& operator=(const JpegReader&) = delete;
  ~JpegReader() { jpeg_destroy_decompress(&state_); }

  Image read(std::FILE* file) {
    guarded([&] {
      jpeg_create_decompress(&state_);
      jpeg_stdio_src(&state_, file);
      jpeg_save_markers(&state_, JPEG_APP0 + 1, 0xFFFF);
      jpeg_read_header(&state_, TRUE);
    });
    const std::vector<uint8_t> exif = find_exif();
    const bool has_inks = state_.num_components == 4;
    state_.out_color_space = has_inks ? JCS_CMYK : JCS_RGB;
    // libjpeg-turbo's vector code gives this method's bits on every processor.
    state_.dct_method = JDCT_ISLOW;
    const Image image =
        Image::allocate({state_.image_height, state_.image_width}, has_inks ? 4 : channels);
    guarded([&] {
      jpeg_start_decompress(&state_);
      while (state_.output_scanline < state_.output_height) {
        JSAMPROW row = image.pixel(state_.output_scanline, 0);
        jpeg_read_scanlines(&state_, &row, 1);
        if (has_inks) mix_inks(row, image.size.width);
      }
      jpeg_finish_decompress(&state_);
    });
    return turn_upright(image, exif);
  }

 private:
  // An error jumps out of `calls`, which must hold nothing with a destructor.
  template <class Calls>
  void guarded(Calls calls) {
    if (setjmp(escape_) == 0) return calls();
    std::array<char, JMSG_LENGTH_MAX> message{};
    errors_.format_message(reinterpret_cast<j_common_ptr>(&state_), message.data());
    refuse(std::string("it is a damaged or unsupported JPEG image: ") + message.data());
  }

  [[noreturn]] static void fail(j_common_ptr state) {
    std::longjmp(static_cast<JpegReader*>(state->client_data)->escape_, 1);
  }

  // libjpeg only warns of data that is cut off or corrupt, and makes up the pixels.
  static void warn(j_common_ptr state, int level) {
    if (level < 0 && !static_cast<JpegReader*>(state->client_data)->is_harmless()) fail(state);
  }

  // What some cameras write into sound files.
  [[nodiscard]] bool is_harmless() const {
    constexpr int most_padding = 8;
    if (errors_.msg_code == JWRN_EXTRANEOUS_DATA)
      return state_.input_scan_number == 0 || errors_.msg_parm.i[0] <= most_padding;
    return errors_.msg_code == JWRN_JFIF_MAJOR || errors_.msg_code == JWRN_ADOBE_XFORM ||
           errors_.msg_code == JWRN_NOT_SEQUENTIAL;
  }

  [[nodiscard]] std::vector<uint8_t> find_exif() const {
    constexpr size_t prefix = 6;
    for (jpeg_saved_marker_ptr at = state_.marker_list; at != nullptr; at = at->next) {
      if (at->data_length >= prefix && std::memcmp(at->data, "Exif\0", prefix) == 0)
        return {at->data + prefix, at->data + at->data_length};
    }
    return {};
  }

  // CMYK is stored as Adobe's programs do it, with 255 for no ink.
  static void mix_inks(uint8_t* pixel, int64_t count) {
    for (; count > 0; --count, pixel += 4) {
      for (int64_t at = 0; at < channels; ++at) pixel[at] = over_255(pixel[at] * pixel[3]);
    }
  }

  jpeg_decompress_struct state_{};
  jpeg_error_mgr errors_{};
  std::jmp_buf escape_{};
};

}  // namespace

Image read_jpeg(std::FILE* file) { return JpegReader().read(file); }

}  // namespace vit
