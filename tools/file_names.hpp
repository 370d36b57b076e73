// What a file's name says about it.
#pragma once

#include <strings.h>

#include <string>
#include <string_view>

namespace isobit::tool {

// In either letter case.
inline bool has_extension(const std::string& path, std::string_view extension) {
  return path.size() >= extension.size() &&
         strncasecmp(path.c_str() + path.size() - extension.size(), extension.data(),
                     extension.size()) == 0;
}

inline bool is_mtx(const std::string& path) {
  return has_extension(path, ".mtx") || has_extension(path, ".mtx.gz");
}

}  // namespace isobit::tool
