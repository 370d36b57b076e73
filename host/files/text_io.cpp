#include "host/files/text_io.hpp"

#define ZLIB_CONST
#include <zlib.h>

#include <algorithm>

#include "host/errors.hpp"

namespace isobit::host {
namespace {

constexpr size_t piece_bytes = size_t{64} << 10;
constexpr size_t longest_line = size_t{16} << 20;
// The largest window, and 16 more to ask for gzip's header and checksum.
constexpr int gzip_window_bits = MAX_WBITS + 16;
// Deflate's best: 258 bytes from two bits.
constexpr uint64_t greatest_expansion = 1032;

bool is_gzipped(const InputFile& file) {
  return file.size() >= 2 && file.read_header(0, 2) == "\x1F\x8B";
}

}  // namespace

class LineReader::Inflater {
 public:
  explicit Inflater(const InputFile& file) : file_(file), input_(piece_bytes) {
    if (inflateInit2(&stream_, gzip_window_bits) != Z_OK) throw std::bad_alloc();
  }
  Inflater(const Inflater&) = delete;
  Inflater& operator=(const Inflater&) = delete;
  ~Inflater() { inflateEnd(&stream_); }

  // Returns how many bytes it wrote; none only at the end.
  size_t read(std::span<char> target) {
    stream_.next_out = reinterpret_cast<Bytef*>(target.data());
    stream_.avail_out = static_cast<uInt>(target.size());
    while (stream_.avail_out == target.size()) {
      if (stream_.avail_in == 0) fetch();
      if (member_ended_) {
        if (stream_.avail_in == 0) break;
        inflateReset(&stream_);
      }
      const int status = inflate(&stream_, Z_NO_FLUSH);
      if (status == Z_MEM_ERROR) throw std::bad_alloc();
      if (status == Z_BUF_ERROR) invalid("the gzip data is truncated");
      member_ended_ = status == Z_STREAM_END;
      if (status != Z_OK && !member_ended_) {
        invalid("the gzip data is damaged: {}", stream_.msg ? stream_.msg : zError(status));
      }
    }
    return target.size() - stream_.avail_out;
  }

 private:
  void fetch() {
    stream_.next_in = input_.data();
    stream_.avail_in = std::min<uint64_t>(input_.size(), file_.size() - offset_);
    file_.read(offset_, input_.data(), stream_.avail_in);
    offset_ += stream_.avail_in;
  }

  const InputFile& file_;
  uint64_t offset_ = 0;
  std::vector<Bytef> input_;
  z_stream stream_{};
  bool member_ended_ = false;
};

LineReader::LineReader(const InputFile& file)
    : file_(file),
      inflater_(is_gzipped(file) ? std::make_unique<Inflater>(file) : nullptr),
      buffer_(piece_bytes) {}

LineReader::~LineReader() = default;

uint64_t LineReader::most_bytes() const {
  if (!inflater_) return file_.size();
  return std::min(file_.size(), UINT64_MAX / greatest_expansion) * greatest_expansion;
}

std::optional<std::string_view> LineReader::next() {
  for (size_t searched = 0;;) {
    const std::string_view text(buffer_.data() + begin_, end_ - begin_);
    if (const size_t length = text.find('\n', searched); length != std::string_view::npos) {
      begin_ += length + 1;
      ++line_number_;
      return text.substr(0, length);
    }
    searched = text.size();
    if (refill()) continue;
    if (begin_ == end_) return std::nullopt;
    // The last line lacks its end. `refill` has left room for one.
    buffer_[end_++] = '\n';
  }
}

bool LineReader::refill() {
  if (begin_ > 0) std::memmove(buffer_.data(), buffer_.data() + begin_, end_ - begin_);
  end_ -= std::exchange(begin_, 0);
  if (end_ == buffer_.size()) {
    if (end_ >= longest_line) {
      invalid("line {} is longer than the limit of {} bytes", line_number_ + 1, longest_line);
    }
    buffer_.resize(2 * end_);
  }
  std::span<char> fresh = std::span(buffer_).subspan(end_);
  if (inflater_) {
    fresh = fresh.first(inflater_->read(fresh));
  } else {
    fresh = fresh.first(std::min<uint64_t>(fresh.size(), file_.size() - file_offset_));
    file_.read(file_offset_, fresh.data(), fresh.size());
    file_offset_ += fresh.size();
  }
  if (fresh.empty()) return false;
  unify_line_ends(fresh);
  end_ += fresh.size();
  return true;
}

// CR becomes LF, and an LF after it a space, so that nothing has to move.
void LineReader::unify_line_ends(std::span<char> text) {
  if (after_return_ && text.front() == '\n') text.front() = ' ';
  after_return_ = text.back() == '\r';
  const std::string_view view(text.data(), text.size());
  for (size_t at = view.find('\r'); at != std::string_view::npos; at = view.find('\r', at + 1)) {
    text[at] = '\n';
    if (at + 1 < text.size() && text[at + 1] == '\n') text[at + 1] = ' ';
  }
}

TextWriter::TextWriter(OutputFile& file, bool gzipped) : file_(file) {
  if (!gzipped) return;
  deflater_.reset(new z_stream{}, [](z_stream* stream) {
    deflateEnd(stream);
    delete stream;
  });
  // Higher levels are much slower over digits, and gain little.
  if (deflateInit2(deflater_.get(), Z_BEST_SPEED, Z_DEFLATED, gzip_window_bits, MAX_MEM_LEVEL,
                   Z_DEFAULT_STRATEGY) != Z_OK) {
    throw std::bad_alloc();
  }
}

void TextWriter::write(std::string_view text) {
  if (deflater_) return deflate_all(text, Z_NO_FLUSH);
  file_.write(std::as_bytes(std::span(text)));
}

void TextWriter::finish() {
  if (deflater_) deflate_all({}, Z_FINISH);
}

void TextWriter::deflate_all(std::string_view text, int flush) {
  std::vector<Bytef> output(piece_bytes);
  deflater_->next_in = reinterpret_cast<const Bytef*>(text.data());
  deflater_->avail_in = static_cast<uInt>(text.size());
  do {
    deflater_->next_out = output.data();
    deflater_->avail_out = static_cast<uInt>(output.size());
    deflate(deflater_.get(), flush);
    file_.write(std::as_bytes(std::span(output).first(output.size() - deflater_->avail_out)));
  } while (deflater_->avail_out == 0);
}

}  // namespace isobit::host
