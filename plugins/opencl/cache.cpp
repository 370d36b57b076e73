#include "plugins/opencl/cache.hpp"

#include <sys/stat.h>
#include <unistd.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

#include <cstdlib>
#include <fstream>
#include <random>

namespace isobit::opencl {
namespace {

namespace fs = std::filesystem;

constexpr size_t digest_length = 32;
constexpr uintmax_t largest_entry = 1 << 28;

std::string digest_of(std::string_view bytes) {
  XXH128_canonical_t digest;
  XXH128_canonicalFromHash(&digest, XXH3_128bits(bytes.data(), bytes.size()));
  std::string text;
  for (const unsigned char byte : digest.digest) {
    for (const int shift : {4, 0}) text += "0123456789abcdef"[byte >> shift & 15];
  }
  return text;
}

// The XDG specification has a relative path ignored.
fs::path absolute_variable(const char* name) {
  const char* value = secure_getenv(name);
  return value != nullptr && *value == '/' ? value : "";
}

fs::path cache_home() {
  if (fs::path chosen = absolute_variable("XDG_CACHE_HOME"); !chosen.empty()) return chosen;
  const fs::path home = absolute_variable("HOME");
  return home.empty() ? home : home / ".cache";
}

// Whether the folder exists and is writable, or could be made.
bool is_usable(fs::path folder) {
  std::error_code ignored;
  while (!fs::exists(folder, ignored) && folder.has_relative_path()) folder = folder.parent_path();
  return fs::is_directory(folder, ignored) && access(folder.c_str(), W_OK | X_OK) == 0;
}

// What a cache holds is code that will run, so no other user may be able to plant it.
bool is_private(const fs::path& folder) {
  struct stat status {};
  return lstat(folder.c_str(), &status) == 0 && status.st_uid == geteuid() &&
         (status.st_mode & (S_IFMT | S_IWGRP | S_IWOTH)) == S_IFDIR;
}

}  // namespace

CacheEntry::CacheEntry(const std::string& label, std::string_view key)
    : key_digest_(digest_of(key)), path_(cache_home()) {
  if (!path_.empty()) path_ = path_ / "isobit/opencl" / (label + "-" + key_digest_);
}

// It covers the key too, so an entry under another's name counts as damaged.
std::string CacheEntry::seal(std::string_view contents) const {
  return digest_of(key_digest_ + digest_of(contents));
}

std::optional<std::string> CacheEntry::load() const {
  std::error_code failure;
  const uintmax_t size = fs::file_size(path_, failure);
  if (failure || !is_private(path_.parent_path()) || size <= digest_length || size > largest_entry)
    return std::nullopt;
  std::string bytes(size, '\0');
  std::ifstream(path_, std::ios::binary).read(bytes.data(), std::ssize(bytes));
  std::string contents = bytes.substr(digest_length);
  if (!bytes.starts_with(seal(contents))) return std::nullopt;
  return contents;
}

std::string CacheEntry::store(std::string_view contents) const {
  if (path_.empty()) return "neither XDG_CACHE_HOME nor HOME is an absolute path";
  std::error_code failure;
  const fs::path folder = path_.parent_path();
  fs::create_directories(folder.parent_path(), failure);
  mkdir(folder.c_str(), S_IRWXU);
  if (!is_private(folder)) return "cannot have " + folder.string() + " as this user's own folder";
  const fs::path draft = path_.string() + "." + std::to_string(std::random_device()());
  std::ofstream file(draft, std::ios::binary);
  file << seal(contents) << contents;
  file.close();
  failure.clear();
  if (file) fs::rename(draft, path_, failure);
  if (file && !failure) return "";
  fs::remove(draft, failure);
  return "cannot write " + path_.string();
}

void lend_pocl_a_cache() {
  const fs::path home = cache_home();
  if (home.empty() || std::getenv("POCL_CACHE_DIR") != nullptr || is_usable(home / "pocl/kcache")) {
    return;
  }
  std::error_code failure;
  const fs::path folder =
      fs::temp_directory_path(failure) / ("isobit-pocl-" + std::to_string(geteuid()));
  if (failure) return;
  mkdir(folder.c_str(), S_IRWXU);
  if (is_private(folder)) setenv("POCL_CACHE_DIR", folder.c_str(), 0);
}

}  // namespace isobit::opencl
