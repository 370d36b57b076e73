// The conformance cases: for each op and dtype of the catalogue, inputs that tell a right backend
// from a nearly right one.
#pragma once

#include <array>
#include <isobit/cpp/attribute.hpp>
#include <string>
#include <vector>

#include "conformance/cases/fill.hpp"
#include "conformance/cases/sparse_inputs.hpp"
#include "conformance/oracle/oracle.hpp"

namespace isobit::conformance {

enum class Level : uint8_t { quick, full, exhaustive };
inline constexpr std::array level_names{"quick", "full", "exhaustive"};

// What is checked once a first launch has matched the oracle; docs/conformance.md has each.
enum class Property : uint8_t {
  none,
  threads,
  repeats,
  callers,
  offsets,
  constants,
  environment,
  batch,
  in_place,
  chain,
  integer_arithmetic,
  refusals,
  pivots,
  absent_pivot,  // The first launch fails too.
  older_structs,
  newer_structs,
  unknown_attribute,
  unknown_op,
  unknown_option,
  absent_extension,
  out_of_memory,
  transfers,
  lifetimes,
  queues,
  graphs,
  native,
  native_context,
  routines,
  reset,
};

inline constexpr std::array<uint32_t, 4> thread_counts{1, 2, 4, 8};
inline constexpr std::array<uint64_t, 4> chunk_sizes{256, 1024, 4096, 16384};

// How every tensor of a case lies in its buffer.
enum class Placement : uint8_t {
  dense,       // C order, aligned.
  shifted,     // C order, one element off the alignment.
  transposed,  // Fortran order.
  spread,      // With gaps between elements and between rows.
  reversed,    // With negative strides.
};

struct Structure;

struct Case {
  std::string op;
  Dtype values;  // The dtype of the inputs, but for masks and indices.
  std::string label;
  std::vector<InputSpec> inputs;
  Attributes attributes{};
  Dtype out_dtype = ISOBIT_NO_DTYPE;
  Placement placement = Placement::dense;
  Property property = Property::none;
  // For Property::batch: how many inputs, from the first, share the output's first axis.
  size_t batched_inputs = 1;
  // Whether it has a fast twin: its bound is not vacuous, and no partial sum overflows.
  bool suits_fast = false;
  isobit_mode mode = ISOBIT_EXACT;
  const Structure* structure = nullptr;  // Takes the place of the inputs' fills.
  std::optional<SparseSpec> sparse{};    // Takes the place of `inputs`.

  [[nodiscard]] Dtype dtype() const { return values; }
  // OP/DTYPE/MODE/LABEL
  [[nodiscard]] std::string name() const;
  // Its inputs depend on the seed and the name alone; a pattern, on the seed of list_cases.
  [[nodiscard]] Call make_call(uint64_t seed) const;
  // For the properties of failures: before the elements that make it fail are mended.
  [[nodiscard]] Call make_raw_call(uint64_t seed) const;
};

// Sets those elements of the last input to zero.
void mend(Call& call, std::span<const int64_t> refused);

std::vector<Case> list_cases(Level level, uint64_t seed);

inline const char* level_name(Level level) { return level_names.at(static_cast<size_t>(level)); }
inline const char* mode_name(isobit_mode mode) { return mode == ISOBIT_EXACT ? "exact" : "fast"; }

}  // namespace isobit::conformance
