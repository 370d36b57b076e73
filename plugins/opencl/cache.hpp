// Built programs on disk. The cache only saves time, so nothing that goes wrong with it is an
// error.
#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <string_view>

namespace isobit::opencl {

class CacheEntry {
 public:
  // `key` holds all that the contents depend on. `label` only helps people find the file.
  CacheEntry(const std::string& label, std::string_view key);

  // Nothing if the entry is absent or damaged.
  [[nodiscard]] std::optional<std::string> load() const;
  // Others see the old entry or the new one, never a part. Returns why it failed, or nothing.
  [[nodiscard]] std::string store(std::string_view contents) const;

 private:
  [[nodiscard]] std::string seal(std::string_view contents) const;

  std::string key_digest_;
  std::filesystem::path path_;  // Empty if there is no home.
};

// PoCL finds no device if it cannot write its own cache. In that case, and only then, this sets
// POCL_CACHE_DIR to a temporary folder.
void lend_pocl_a_cache();

}  // namespace isobit::opencl
