// The elementary functions: every input of 16 bits, and for the wider types the places where an
// implementation is likely to be wrong.
#include <fmt/format.h>

#include "conformance/cases/families.hpp"
#include "conformance/cases/function_inputs.hpp"

namespace isobit::conformance {
namespace {

// Enough for a whole group of a GPU, and a ragged end.
const Shape long_line{2311};

// The input and its neighbours.
void add_around(CaseList& list, const char* kind, double x) {
  constexpr uint64_t reach = 8;
  const uint64_t bits = format_of(list.dtype()).encode(x);
  list.add(fmt::format("{}-{:x}", kind, bits), {{.dtype = list.dtype(),
                                                 .shape = {2 * reach + 1},
                                                 .fill = Fill::counting,
                                                 .first = static_cast<int64_t>(bits - reach)}});
}

void add_listed(CaseList& list, const char* kind, std::span<const FunctionInputs> rows) {
  for (const FunctionInputs& row : rows) {
    if (row.op != list.op() || row.dtype != list.dtype()) continue;
    for (const double x : row.values) {
      if (x != 0) add_around(list, kind, x);
    }
  }
}

}  // namespace

void add_function_cases(CaseList& list) {
  const Dtype dtype = list.dtype();
  const auto add = [&](const std::string& label, const Shape& shape, Fill fill) -> Case& {
    return list.add(label, {{dtype, shape, fill}});
  };
  add("edges", {edge_count}, Fill::edges).suits_fast = true;
  if (format_of(dtype).bits == 16) {
    add("all", {1 << 16}, Fill::counting);
  } else {
    add("runs", {601}, Fill::runs);
    add("bell", long_line, Fill::bell);
    add("wide", {601}, Fill::wide);
    add("integers", {67}, Fill::integers);
    add("subnormal", {67}, Fill::subnormal);
    add_listed(list, "near-tie", inputs_near_ties);
    add_listed(list, "threshold", inputs_at_thresholds);
    list.add_sweeps("", dtype);
  }
  Case& spread = add("spread", {5, 7, 4}, Fill::any_limit);
  spread.placement = Placement::spread;
  spread.property = Property::environment;
  // At the quick level, one function stands for the others. They split zeros, since a device
  // without f64 would take seconds over anything else.
  const bool stands_for_all = list.is_thorough() || list.op() == "exp";
  if (dtype == ISOBIT_F32) {
    add("threads", {split_elements}, list.op() == "exp" ? Fill::wide : Fill::zeros).property =
        Property::threads;
  }
  if (!stands_for_all) return;
  add("scalar", {}, Fill::bell);
  add("empty", {3, 0, 2}, Fill::bell);
  add("in-place", long_line, Fill::halfway).property = Property::in_place;
  list.add_placements("bell", [&](const std::string& label) -> Case& {
    return add(label, {3, 7, 20}, Fill::bell);
  });
  if (!list.is_thorough() && dtype != ISOBIT_F32) return;
  list.add_properties([&](const std::string& label, const Pattern&) -> Case& {
    return add(label, {21, 13}, Fill::wide);
  });
}

}  // namespace isobit::conformance
