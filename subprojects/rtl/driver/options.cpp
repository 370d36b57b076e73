#include "options.hpp"

#include <charconv>
#include <isobit/cpp/error.hpp>

namespace rtl {
namespace {

[[noreturn]] void reject(const std::string& key, const std::string& value,
                         const std::string& needed) {
  throw isobit::Error(ISOBIT_INVALID_ARGUMENT,
                      "the option " + key + " is '" + value + "', but must be " + needed);
}

int64_t read_count(const std::string& key, const std::string& value, int64_t most) {
  int64_t count = 0;
  const char* const end = value.data() + value.size();
  if (std::from_chars(value.data(), end, count).ptr != end || count < 1 || count > most) {
    reject(key, value, "from 1 to " + std::to_string(most));
  }
  return count;
}

}  // namespace

Options read_options(const isobit::Options& given) {
  Options options;
  for (const auto& [key, value] : given) {
    if (key == "multipliers") {
      options.multipliers = read_count(key, value, Options().multipliers);
    } else if (key == "memory_words") {
      options.words = read_count(key, value, memory_words);
    } else if (key == "count_transfers") {
      if (value != "true" && value != "false") reject(key, value, "true or false");
      options.counts_transfers = value == "true";
    } else if (key == "vcd") {
      if (value.empty()) reject(key, value, "a file's path");
      options.vcd_path = value;
    } else {
      throw isobit::Error(ISOBIT_INVALID_ARGUMENT,
                          "there is no option '" + key +
                              "'; rtl has multipliers, memory_words, count_transfers and vcd");
    }
  }
  return options;
}

}  // namespace rtl
