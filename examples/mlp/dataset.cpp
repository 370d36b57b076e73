// An IDX file holds a word for its type and rank, a word for each size, and then the values. Words
// have four bytes, the high one first.
#include "dataset.hpp"

#include <fmt/format.h>
#include <zlib.h>

#include <algorithm>
#include <cerrno>
#include <cstring>
#include <memory>

namespace mlp {
namespace {

class IdxFile {
 public:
  // Takes NAME.gz, or else NAME. zlib reads either.
  explicit IdxFile(const std::filesystem::path& name) : path_(name.string() + ".gz") {
    std::error_code ignored;
    if (!std::filesystem::exists(path_, ignored) && std::filesystem::exists(name, ignored))
      path_ = name;
    file_.reset(gzopen(path_.c_str(), "rb"));
    if (file_) return;
    fail(errno == ENOENT ? "there is no such file; install Debian's dataset-fashion-mnist, or "
                           "name the data's folder with --data"
                         : std::strerror(errno));
  }

  [[nodiscard]] const std::string& path() const { return path_; }
  [[noreturn]] void fail(const std::string& cause) const { refuse(path_ + ": " + cause); }

  isobit::Shape read_shape(uint32_t rank) {
    constexpr uint32_t unsigned_bytes = 0x800;
    if (const uint32_t kind = read_word(); kind != unsigned_bytes + rank) {
      fail(fmt::format("it starts with {:#010x}, but an IDX file of bytes of rank {} has {:#010x}",
                       kind, rank, unsigned_bytes + rank));
    }
    isobit::Shape shape(rank);
    for (int64_t& size : shape) size = read_word();
    return shape;
  }

  // Reads to the end, since gzip's checksum is there.
  std::vector<uint8_t> read_values(int64_t count) {
    std::vector<uint8_t> values = read_up_to(count + 1);
    if (std::ssize(values) < count) {
      fail(fmt::format("it is cut short: its header promises {} values, but it has {}", count,
                       values.size()));
    }
    if (std::ssize(values) > count)
      fail(fmt::format("it has more than the {} values that its header promises", count));
    return values;
  }

 private:
  // Grows by blocks, so that a damaged header cannot ask for all the memory.
  std::vector<uint8_t> read_up_to(int64_t most) {
    constexpr int64_t block = 1 << 20;
    std::vector<uint8_t> bytes;
    while (std::ssize(bytes) < most && gzeof(file_.get()) == 0) {
      const int64_t done = std::ssize(bytes);
      bytes.resize(std::min(most, done + block));
      const int count = gzread(file_.get(), &bytes[done], bytes.size() - done);
      int status = Z_OK;
      gzerror(file_.get(), &status);
      if (status == Z_ERRNO) fail(std::strerror(errno));
      if (status == Z_BUF_ERROR) fail("it is cut short: its compressed data has no end");
      if (status == Z_MEM_ERROR) throw std::bad_alloc();
      if (count < 0) fail("its compressed data is damaged");
      bytes.resize(done + count);
    }
    return bytes;
  }

  uint32_t read_word() {
    const std::vector<uint8_t> bytes = read_up_to(4);
    if (bytes.size() < 4) fail("it is cut short, in its header");
    return uint32_t{bytes[0]} << 24 | bytes[1] << 16 | bytes[2] << 8 | bytes[3];
  }

  std::string path_;
  std::unique_ptr<gzFile_s, int (*)(gzFile)> file_{nullptr, gzclose};
};

}  // namespace

Examples read_examples(const isobit::Device& cpu, const std::filesystem::path& folder,
                       const std::string& part) {
  IdxFile image_file(folder / (part + "-images-idx3-ubyte"));
  const isobit::Shape shape = image_file.read_shape(3);
  const int64_t count = shape[0];
  if (shape[1] != image_side || shape[2] != image_side) {
    image_file.fail(fmt::format("its images are {0}x{1}, but the model takes {2}x{2}", shape[1],
                                shape[2], image_side));
  }
  if (count == 0) image_file.fail("it has no images");
  std::vector<uint8_t> pixels = image_file.read_values(count * pixel_count);
  for (uint8_t& pixel : pixels) pixel /= 2;

  IdxFile label_file(folder / (part + "-labels-idx1-ubyte"));
  const std::vector<uint8_t> bytes = label_file.read_values(label_file.read_shape(1).front());
  const std::vector<int64_t> labels(bytes.begin(), bytes.end());
  if (std::ssize(labels) != count) {
    label_file.fail(fmt::format("it has {} labels, but {} has {} images", labels.size(),
                                image_file.path(), count));
  }
  if (const int64_t highest = std::ranges::max(labels); highest >= class_count) {
    label_file.fail(
        fmt::format("it has the label {}, but the classes are 0 to {}", highest, class_count - 1));
  }
  return {cpu.upload(ISOBIT_I8, std::as_bytes(std::span(pixels)), {count, pixel_count}),
          cpu.upload(std::span(labels), {count})};
}

}  // namespace mlp
