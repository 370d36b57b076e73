#include "host/files/formats.hpp"

#include <algorithm>

#include "host/errors.hpp"

namespace isobit::host {
namespace {

constexpr std::string_view safetensors_extension = ".safetensors";

constexpr std::pair<std::string_view, Format> extensions[] = {
    {".npy", Format::npy},
    {safetensors_extension, Format::safetensors},
    {".mtx", Format::mtx},
    {".mtx.gz", Format::mtx_gz}};

// Fills `pairs` from the elements at `first`, which take a byte each in the file.
void read_nibbles(const InputFile& file, const StoredTensor& stored, uint64_t first,
                  std::span<std::byte> pairs) {
  std::vector<uint8_t> bytes(2 * pairs.size());
  file.read(stored.offset + first, bytes.data(),
            std::min<uint64_t>(bytes.size(), element_count(stored.layout) - first));
  const auto wrong = std::ranges::find_if(bytes, [](uint8_t byte) { return byte > 15; });
  if (wrong != bytes.end()) {
    invalid("byte {} of its data is {:#x}, which is no {}: that has four bits",
            first + (wrong - bytes.begin()), *wrong, dtype_name(stored.layout.dtype));
  }
  for (size_t at = 0; at < pairs.size(); ++at)
    pairs[at] = static_cast<std::byte>(bytes[2 * at] | bytes[2 * at + 1] << 4);
}

}  // namespace

std::string lower_case(std::string_view text) {
  std::string result(text);
  for (char& letter : result) {
    if (letter >= 'A' && letter <= 'Z') letter = static_cast<char>(letter - 'A' + 'a');
  }
  return result;
}

Format format_of(std::string_view path) {
  for (const auto& [extension, format] : extensions) {
    if (lower_case(path).ends_with(extension)) return format;
  }
  invalid("the name must end in .mtx, .mtx.gz, .npy or .safetensors, which picks the format");
}

std::pair<std::string_view, std::optional<std::string_view>> split_name(std::string_view path) {
  const size_t found = lower_case(path).find(std::string(safetensors_extension) + ':');
  std::error_code ignored;
  if (found == std::string::npos || std::filesystem::exists(path, ignored)) return {path, {}};
  const size_t end = found + safetensors_extension.size();
  return {path.substr(0, end), path.substr(end + 1)};
}

void StoredTensor::read(const InputFile& file, uint64_t first_byte,
                        std::span<std::byte> piece) const {
  if (unpacked) return read_nibbles(file, *this, 2 * first_byte, piece);
  file.read(offset + first_byte, piece.data(), piece.size());
  for (size_t at = 0; swap_bytes > 1 && at < piece.size(); at += swap_bytes) {
    std::ranges::reverse(piece.subspan(at, swap_bytes));
  }
}

}  // namespace isobit::host
