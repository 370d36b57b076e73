#include "host/fuzz/support.hpp"

using namespace isobit::host;

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  const InputFile file = fuzz::file_of(std::as_bytes(std::span(data, size)));
  for (const isobit::Dtype raw : {ISOBIT_NO_DTYPE, ISOBIT_BF16, ISOBIT_F4E2M1, ISOBIT_C128}) {
    fuzz::read_tensor(file, fuzz::unless_refused([&] { return read_npy_header(file, {{}, raw}); }));
  }
  return 0;
}
