#include "host/fuzz/support.hpp"

using namespace isobit::host;

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  // Few mutations of a header keep its length, so an input may end its header with a NUL instead.
  std::string text(reinterpret_cast<const char*>(data), size);
  if (const size_t end = text.find('\0'); text.starts_with('{') && end != std::string::npos) {
    const uint64_t length = end;
    text.erase(end, 1).insert(0, reinterpret_cast<const char*>(&length), sizeof length);
  }
  const InputFile file = fuzz::file_of(std::as_bytes(std::span(text)));
  for (const Selection& selection : {Selection{}, Selection{"l"}}) {
    fuzz::read_tensor(
        file, fuzz::unless_refused([&] { return read_safetensors_header(file, selection); }));
    const auto stored =
        fuzz::unless_refused([&] { return read_safetensors_matrix(file, selection); });
    if (!stored) continue;
    const HostCsr& matrix = stored->matrix;
    fuzz::require(holds_safetensors_matrix(file, selection));
    fuzz::require(matrix.values.size() ==
                  (matrix.pattern->entries() * isobit::describe(matrix.dtype).bits + 7u) / 8);
  }
  return 0;
}
