#include <fmt/format.h>

#include "conformance/cases/families.hpp"

namespace isobit::conformance {
namespace {

struct PropertyCase {
  const char* label;
  Property property;
  bool holds_in_fast_mode = false;
};

constexpr PropertyCase of_results[] = {{"repeats", Property::repeats, true},
                                       {"callers", Property::callers, true},
                                       {"offsets", Property::offsets, true},
                                       {"constants", Property::constants, true},
                                       {"rounding-modes", Property::environment, true},
                                       {"flush-to-zero", Property::environment, true},
                                       {"batch", Property::batch}};

constexpr PropertyCase of_the_abi[] = {{"abi-older-structs", Property::older_structs, true},
                                       {"abi-newer-structs", Property::newer_structs, true},
                                       {"abi-unknown-attribute", Property::unknown_attribute, true},
                                       {"abi-unknown-op", Property::unknown_op, true},
                                       {"abi-unknown-option", Property::unknown_option, true},
                                       {"abi-absent-extension", Property::absent_extension, true},
                                       {"abi-out-of-memory", Property::out_of_memory, true},
                                       {"abi-transfers", Property::transfers, true},
                                       {"abi-lifetimes", Property::lifetimes, true},
                                       {"queues", Property::queues, true},
                                       {"graphs", Property::graphs, true},
                                       {"native-handles", Property::native, true}};

// These do not depend on the op either. Routines promise no bits, so they have only a fast case.
constexpr PropertyCase of_the_device[] = {{"native-context", Property::native_context, true},
                                          {"routines", Property::routines, true},
                                          {"reset", Property::reset, true}};

}  // namespace

void CaseList::add_properties(const MakeSample& make, const Wanted& wanted) {
  // Fast twins too, since some backends have no other mode.
  const auto add_all = [&](std::span<const PropertyCase> rows) {
    for (const PropertyCase& row : rows) {
      for (const isobit_mode mode : {ISOBIT_EXACT, ISOBIT_FAST}) {
        if (mode == ISOBIT_FAST && !row.holds_in_fast_mode) continue;
        if (mode == ISOBIT_EXACT && row.property == Property::routines) continue;
        if (wanted && !wanted(row.property, mode)) continue;
        const bool flushing = std::string_view(row.label) == "flush-to-zero";
        Case& added = make(row.label, flushing              ? subnormal
                                      : mode == ISOBIT_FAST ? bell
                                                            : cancelling);
        added.property = row.property;
        added.mode = mode;
        added.suits_fast = false;
        // A batch is cut at whole bytes.
        const bool cuts = added.batched_inputs > 0 && describe(dtype_).bits >= 8;
        if (row.property == Property::batch && !cuts) all_.pop_back();
      }
    }
  };
  add_all(of_results);
  // These rules do not depend on the dtype, so one serves.
  const std::span dtypes(op_.dtypes, op_.dtype_count);
  if (dtype_ == (std::ranges::count(dtypes, ISOBIT_F32) > 0 ? ISOBIT_F32 : dtypes[0]))
    add_all(of_the_abi);
  if (dtype_ == ISOBIT_F32 && std::string_view(op_.name) == "add") add_all(of_the_device);
}

void CaseList::add_sweeps(const std::string& prefix, Dtype target) {
  const int bits = dtype_ == ISOBIT_BOOL ? 1 : static_cast<int>(describe(dtype_).bits);
  const int all_bits = bits * static_cast<int>(op_.required_input_count);
  if (level_ != Level::exhaustive || all_bits > 32) return;
  const int64_t piece = int64_t{1} << std::min(all_bits, 22);
  for (int64_t first = 0; first < int64_t{1} << all_bits; first += piece) {
    std::vector<InputSpec> inputs;
    for (int shift = all_bits - bits; shift >= 0; shift -= bits)
      inputs.push_back({.dtype = dtype_,
                        .shape = {piece},
                        .fill = Fill::counting,
                        .first = first,
                        .shift = shift});
    Case& added = add(fmt::format("{}every-{:08x}", prefix, first), std::move(inputs));
    added.out_dtype = target;
    added.suits_fast = true;
  }
}

}  // namespace isobit::conformance
