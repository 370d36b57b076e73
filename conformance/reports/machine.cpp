#include <fmt/format.h>
#include <gnu/libc-version.h>
#include <isobit/library.h>
#include <mpfr.h>
#include <sys/utsname.h>
#include <xxhash.h>

#include <fstream>

#include "conformance/reports/report.hpp"

namespace isobit::conformance {
namespace {

// The rest of the first line that starts with the key.
std::string field_of(const char* path, std::string_view key) {
  std::ifstream file(path);
  for (std::string line; std::getline(file, line);) {
    const size_t start = line.find_first_not_of(" \t:=\"", key.size());
    if (line.starts_with(key) && start != std::string::npos)
      return line.substr(start, line.find('"', start) - start);
  }
  return "unknown";
}

}  // namespace

Facts machine_facts() {
  utsname system{};
  uname(&system);
  return {{"processor", field_of("/proc/cpuinfo", "model name")},
          {"architecture", system.machine},
          {"cores", std::to_string(isobit_default_threads())},
          {"memory", field_of("/proc/meminfo", "MemTotal")},
          {"system", field_of("/etc/os-release", "PRETTY_NAME")},
          {"kernel", fmt::format("{} {}", system.sysname, system.release)}};
}

Facts library_facts() {
  return {{"isobit", isobit_version()},
          {"abi", fmt::format("{}.{}", ISOBIT_ABI_MAJOR, ISOBIT_ABI_MINOR)},
          {"mpfr", mpfr_get_version()},
          {"gmp", gmp_version},
          {"xxhash",
           fmt::format("{}.{}.{}", XXH_VERSION_MAJOR, XXH_VERSION_MINOR, XXH_VERSION_RELEASE)},
          {"glibc", gnu_get_libc_version()},
          {"compiler", __VERSION__}};
}

}  // namespace isobit::conformance
