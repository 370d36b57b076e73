#include "plugins/level_zero/api.hpp"

#include <array>
#include <charconv>
#include <string>

namespace isobit::level_zero {
namespace {

struct Meaning {
  ze_result_t code;
  isobit_status status;
  const char* text;
};

constexpr Meaning meanings[] = {
    {ZE_RESULT_ERROR_UNINITIALIZED, ISOBIT_UNSUPPORTED,
     "no driver has a device (on Debian, Intel's is in intel-opencl-icd)"},
    {ZE_RESULT_ERROR_DEVICE_LOST, ISOBIT_DEVICE_LOST, "the device hung, was reset or was removed"},
    {ZE_RESULT_ERROR_OUT_OF_HOST_MEMORY, ISOBIT_OUT_OF_MEMORY, "out of memory on the host"},
    {ZE_RESULT_ERROR_OUT_OF_DEVICE_MEMORY, ISOBIT_OUT_OF_MEMORY, "out of memory on the device"},
    {ZE_RESULT_ERROR_UNSUPPORTED_SIZE, ISOBIT_OUT_OF_MEMORY,
     "more than the device allows in one buffer"},
    {ZE_RESULT_ERROR_INSUFFICIENT_PERMISSIONS, ISOBIT_UNSUPPORTED, "permission denied"},
    {ZE_RESULT_ERROR_DEPENDENCY_UNAVAILABLE, ISOBIT_UNSUPPORTED,
     "the driver lacks a library that it needs"},
    {ZE_RESULT_ERROR_UNSUPPORTED_FEATURE, ISOBIT_UNSUPPORTED, "the driver does not support that"},
};

}  // namespace

void check(ze_result_t result, std::string_view action) {
  if (result == ZE_RESULT_SUCCESS) return;
  Meaning found{result, ISOBIT_INTERNAL, "the driver refused"};
  for (const Meaning& meaning : meanings) {
    if (meaning.code == result) found = meaning;
  }
  std::array<char, 9> code{};
  std::to_chars(code.begin(), code.end() - 1, static_cast<uint32_t>(result), 16);
  throw Error(found.status, "cannot " + std::string(action) + ": " + found.text +
                                " (Level Zero error 0x" + code.data() + ")");
}

}  // namespace isobit::level_zero
