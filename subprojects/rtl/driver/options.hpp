// The device's options.
#pragma once

#include <isobit/cpp/attribute.hpp>
#include <string>

namespace rtl {

// As in hardware/types.sv.
inline constexpr int64_t word_bits = 128;
inline constexpr int64_t memory_words = 4096;
inline constexpr int64_t pipeline_stages = 4;

struct Options {
  int64_t multipliers = word_bits / 8;
  int64_t words = memory_words;  // How much of each memory the tiles may use.
  bool counts_transfers = false;
  std::string vcd_path;  // Empty for none.
};

// Throws for an unknown key or a bad value.
Options read_options(const isobit::Options& given);

}  // namespace rtl
