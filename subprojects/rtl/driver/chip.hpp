// The simulated chip, driven through its pins alone. hardware/accelerator.sv describes them.
#pragma once

#include <array>
#include <isobit/cpp/layout.hpp>
#include <memory>
#include <span>
#include <vector>

#include "options.hpp"

class Vaccelerator;
class VerilatedContext;

namespace rtl {

class Waveform;

// As in hardware/types.sv.
enum class Operation : uint8_t { dot, sum, add, multiply, less, pass };

struct Setup {
  Operation operation;
  isobit::Dtype operand_type;
  isobit::Dtype result_type;
  isobit::Dtype bias_type = ISOBIT_NO_DTYPE;
  uint8_t shift = 0;
  bool relu = false;
  bool saturate = false;
  bool rectify = false;
};

struct Tile {
  int64_t rows;
  int64_t columns;
  int64_t words;  // Of each row and column.
  bool begins;    // Whether it has the first terms of its sums,
  bool ends;      // and the last.
};

enum class Bank { a, b, bias };
using Word = std::array<std::byte, word_bits / 8>;

// For one thread at a time.
class Chip {
 public:
  explicit Chip(const Options& options);
  ~Chip();

  void configure(const Setup& setup);
  void write(Bank bank, int64_t address, const Word& word);
  // These two return the results that left the pipeline, which last until the next call.
  std::span<const uint64_t> run(const Tile& tile);
  std::span<const uint64_t> flush();

  [[nodiscard]] uint64_t cycles() const;
  // Throws if the waveform, where there is one, could not be written.
  void save_waveform();

 private:
  void tick();
  void pulse(uint8_t& pin);
  std::span<const uint64_t> collect();

  Options options_;
  std::unique_ptr<VerilatedContext> context_;
  std::unique_ptr<Vaccelerator> model_;
  std::unique_ptr<Waveform> waveform_;
  std::vector<uint64_t> results_;
};

}  // namespace rtl
