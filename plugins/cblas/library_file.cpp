#include "plugins/cblas/library_file.hpp"

#include <dlfcn.h>
#include <elf.h>

#include <cstring>
#include <filesystem>
#include <fstream>
#include <isobit/cpp/error.hpp>

namespace isobit::cblas {
namespace {

namespace fs = std::filesystem;

// The loader checks the headers itself, but dies of SIGBUS on a segment past the end of the file.
bool is_truncated(const fs::path& path) {
  std::ifstream file(path, std::ios::binary);
  const auto read = [&](uint64_t offset, auto& part) {
    file.seekg(static_cast<std::streamoff>(offset));
    return file.read(reinterpret_cast<char*>(&part), sizeof part).good();
  };
  Elf64_Ehdr header{};
  if (!read(0, header) || std::memcmp(header.e_ident, ELFMAG, SELFMAG) != 0 ||
      header.e_ident[EI_CLASS] != ELFCLASS64) {
    return false;
  }
  const uint64_t size = fs::file_size(path);
  for (uint64_t index = 0; index < header.e_phnum; ++index) {
    Elf64_Phdr segment{};
    if (!read(header.e_phoff + index * sizeof segment, segment) || segment.p_offset > size ||
        segment.p_filesz > size - segment.p_offset) {
      return true;
    }
  }
  return false;
}

}  // namespace

void* load_library_file(const std::string& name) {
  const auto refusal = [&](const std::string& cause) {
    return Error(ISOBIT_INVALID_ARGUMENT, "library=" + name + " cannot be loaded: " + cause);
  };
  if (name.empty()) throw refusal("the path is empty");
  const bool is_path = name.find('/') != std::string::npos;
  std::error_code ignored;
  const bool exists = fs::exists(name, ignored);
  if (is_path && exists) {
    if (!fs::is_regular_file(name, ignored)) throw refusal("it is not a regular file");
    if (is_truncated(name)) throw refusal("the file is truncated");
  }
  if (void* handle = dlopen(name.c_str(), RTLD_NOW | RTLD_LOCAL)) return handle;
  const std::string hint = !is_path && exists ? "; for the file in this folder, say ./" + name : "";
  throw refusal(dlerror() + hint);
}

}  // namespace isobit::cblas
