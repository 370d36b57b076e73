// Reading the options that a device is opened with.
#pragma once

#include <charconv>
#include <isobit/plugin.hpp>
#include <string>

namespace isobit::plugin {

inline void refuse_options_but(const Options& options,
                               std::initializer_list<std::string_view> known) {
  for (const auto& [key, value] : options) {
    if (std::ranges::find(known, key) != known.end()) continue;
    std::string message = "unknown option '" + key + "'; this device takes";
    for (const std::string_view name : known) message.append(" ").append(name).append("=");
    throw Error(ISOBIT_INVALID_ARGUMENT, message);
  }
}

inline int64_t integer_option(const Options& options, const std::string& key, int64_t least,
                              int64_t fallback) {
  const auto found = options.find(key);
  if (found == options.end()) return fallback;
  const std::string& text = found->second;
  int64_t value = 0;
  const auto [end, failure] = std::from_chars(text.data(), text.data() + text.size(), value);
  if (failure != std::errc() || end != text.data() + text.size() || value < least) {
    throw Error(ISOBIT_INVALID_ARGUMENT, key + " is '" + text +
                                             "', but must be a whole number from " +
                                             std::to_string(least) + " to 2^63 - 1");
  }
  return value;
}

inline bool flag_option(const Options& options, const std::string& key, bool fallback) {
  const auto found = options.find(key);
  if (found == options.end()) return fallback;
  if (found->second != "true" && found->second != "false") {
    throw Error(ISOBIT_INVALID_ARGUMENT,
                key + " is '" + found->second + "', but must be true or false");
  }
  return found->second == "true";
}

}  // namespace isobit::plugin
