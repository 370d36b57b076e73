#include <isobit/arithmetic/cast.h>

#include "plugins/gpu/kernels/packed_passes.h"
#include "plugins/gpu/planners.hpp"

namespace isobit::gpu {
namespace {

using plugin::Pass;

Stream stream_of(const plugin::Elements& elements) {
  return {elements.dtype, element_bytes(elements.dtype), elements.walk};
}

// Returns whether a hop needs words of 64 bits.
bool add_route(const Pass& pass, MapParameters& parameters) {
  Dtype from = pass.inputs[0].dtype;
  const isobit_route route = isobit_find_route(from, pass.output.dtype, pass.saturate);
  bool is_long = isobit_is_long(from);
  for (int hop = 0; hop < route.count; ++hop) {
    parameters.hops |= uint64_t{HOP_CODE(from, route.stops[hop])} << 16 * hop;
    from = isobit_after_hop(route.stops[hop]);
    is_long = is_long || isobit_is_long(from);
  }
  parameters.saturate = route.saturate ? 1 : 0;
  return is_long;
}

// Each of these files has one kernel, of its own name.
Module choose_module(const Pass& pass, MapParameters& parameters) {
  const auto word = [](bool is_long) { return is_long ? ISOBIT_U64 : ISOBIT_U32; };
  if (pass.map <= MAP_WHERE) return {"move", word(isobit_is_long(pass.output.dtype))};
  if (pass.map <= MAP_CHECK) return {"by_element", ISOBIT_NO_DTYPE};
  if (pass.map == MAP_CAST) return {"cast", word(add_route(pass, parameters))};
  const Dtype dtype = pass.inputs[0].dtype;
  if (!isobit_is_float(dtype)) return {"integers", word(isobit_is_long(dtype))};
  const bool is_half = dtype == ISOBIT_F16 || dtype == ISOBIT_BF16;
  if (is_half && pass.map >= MAP_ADD && pass.map <= MAP_MUL) return {"halves", dtype};
  return {pass.map >= MAP_FUNCTION ? "functions" : "arithmetic",
          dtype == ISOBIT_F64 ? ISOBIT_F64 : ISOBIT_F32};
}

Step random_step(const Pass& pass, MapParameters parameters, const Limits& limits) {
  const int64_t per_group =
      limits.group_size * RANDOM_BLOCKS * elements_per_block(pass.output.dtype);
  if (plugin::is_dense(pass.output.walk) && pass.start.element == 0)
    parameters.plain_groups = pass.count / per_group;
  return {{"random", ISOBIT_NO_DTYPE},
          "random_values",
          0,
          divide_up(pass.start.element + pass.count, per_group),
          parameters};
}

// For a dense pass. Nothing if packed.cl does not take it.
std::optional<Step> packed_step(const Pass& pass, MapParameters parameters, const Limits& limits) {
#define CODE_ROW(map, from, to) PACKED_CODE(map, ISOBIT_##from, ISOBIT_##to),
  constexpr int64_t codes[] = {PACKED_PASSES(CODE_ROW)};
#undef CODE_ROW
  Stream& input = parameters.inputs[0];
  Stream& output = parameters.output;
  if (input.dtype == ISOBIT_I8 && output.dtype == ISOBIT_I8) input.dtype = output.dtype = ISOBIT_U8;
  if (std::ranges::count(codes, PACKED_CODE(parameters.map, input.dtype, output.dtype)) == 0)
    return std::nullopt;
  const int64_t per_group =
      limits.group_size * THREAD_PACKS * 16 / std::max(input.bytes, output.bytes);
  parameters.saturate = pass.saturate ? 1 : 0;
  parameters.plain_groups = pass.count / per_group;
  return Step{{"packed", ISOBIT_NO_DTYPE}, "packed", 0, parameters.plain_groups + 1, parameters};
}

// For a pass of `arithmetic`. Nothing if singly.cl does not take it.
std::optional<Step> singly_step(const Pass& pass, Module module, const Limits& limits) {
  const auto has_one_axis = [](const plugin::Elements& elements) {
    return elements.walk.rank == 1;
  };
  const bool narrows = pass.output.dtype != module.dtype && pass.output.dtype != ISOBIT_BOOL;
  if (pass.inputs[0].dtype != module.dtype || narrows || pass.map == MAP_COMPLEX_MUL ||
      pass.count > 2 * limits.compute_units * limits.group_size || !has_one_axis(pass.output) ||
      !std::ranges::all_of(pass.inputs, has_one_axis)) {
    return std::nullopt;
  }
  SinglyParameters parameters{.map = pass.map,
                              .count = pass.count,
                              .input_count = std::ssize(pass.inputs),
                              .output_stride = pass.output.walk.strides[0],
                              .output_bytes = element_bytes(pass.output.dtype)};
  for (size_t input = 0; input < pass.inputs.size(); ++input) {
    parameters.strides[input] = pass.inputs[input].walk.strides[0];
  }
  return Step{
      {"singly", module.dtype}, "singly", 0, divide_up(pass.count, limits.group_size), parameters};
}

}  // namespace

Plan plan_elementwise(const plugin::Elementwise& problem, const Limits& limits) {
  Plan plan{.workspace_bytes = problem.workspace_bytes, .fault = problem.fault};
  for (const Pass& pass : problem.passes) {
    MapParameters parameters{.map = pass.map,
                             .count = pass.count,
                             .input_count = std::ssize(pass.inputs),
                             .keep = pass.keep,
                             .flip = pass.flip,
                             .limit = pass.limit,
                             .fault = problem.fault ? problem.fault->offset : 0,
                             .output = stream_of(pass.output),
                             .taken = pass.taken,
                             .seed = pass.seed,
                             .start = pass.start};
    bool dense = plugin::is_dense(pass.output.walk);
    plan.slots.fill(pass.output.slot);
    for (size_t input = 0; input < pass.inputs.size(); ++input) {
      parameters.inputs[input] = stream_of(pass.inputs[input]);
      plan.slots.at(input) = pass.inputs[input].slot;
      dense = dense && plugin::is_dense(pass.inputs[input].walk);
    }
    if (pass.is_random()) {
      plan.add(limits, random_step(pass, parameters, limits));
      continue;
    }
    if (const auto step = dense ? packed_step(pass, parameters, limits) : std::nullopt) {
      plan.add(limits, *step);
      continue;
    }
    const Module module = choose_module(pass, parameters);
    const bool lean = module.file == "cast" || module.file == "halves";
    const int64_t per_group = limits.group_size * MAP_RUN *
                              MAP_RUNS(limits.group_size, lean, isobit_is_long(module.dtype));
    parameters.plain_groups = dense ? pass.count / per_group : 0;
    const bool is_ragged = parameters.plain_groups * per_group != pass.count;
    if (const auto step = is_ragged && module.file == "arithmetic"
                              ? singly_step(pass, module, limits)
                              : std::nullopt) {
      plan.add(limits, *step);
      continue;
    }
    plan.add(limits,
             {module, std::string(module.file), 0, divide_up(pass.count, per_group), parameters});
  }
  return plan;
}

}  // namespace isobit::gpu
