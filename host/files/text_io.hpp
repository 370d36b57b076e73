// Text files, plain or gzipped, in pieces of bounded size.
#pragma once

#include <memory>
#include <optional>
#include <string_view>
#include <vector>

#include "host/files/file_io.hpp"

struct z_stream_s;

namespace isobit::host {

// The contents tell whether the file is gzipped. Lines end in LF, CRLF or CR.
class LineReader {
 public:
  explicit LineReader(const InputFile& file);
  ~LineReader();

  // Without its end, and perhaps with a space before it. It is valid until the next call.
  std::optional<std::string_view> next();
  // Of the line that `next` gave last, from 1.
  [[nodiscard]] int64_t line_number() const { return line_number_; }
  // The whole text is no longer than this.
  [[nodiscard]] uint64_t most_bytes() const;

 private:
  class Inflater;

  bool refill();
  void unify_line_ends(std::span<char> text);

  const InputFile& file_;
  uint64_t file_offset_ = 0;
  std::unique_ptr<Inflater> inflater_;
  std::vector<char> buffer_;
  size_t begin_ = 0;  // Of the text in the buffer that no line has taken.
  size_t end_ = 0;
  bool after_return_ = false;
  int64_t line_number_ = 0;
};

class TextWriter {
 public:
  TextWriter(OutputFile& file, bool gzipped);

  void write(std::string_view text);
  void finish();

 private:
  void deflate_all(std::string_view text, int flush);

  OutputFile& file_;
  std::shared_ptr<z_stream_s> deflater_;
};

}  // namespace isobit::host
