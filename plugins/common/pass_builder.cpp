#include "plugins/common/pass_builder.hpp"

#include <bit>

namespace isobit::plugin {
namespace {

// A dense cast between f32 and f4e2m1 needs no bytes in between.
void join_nibbles_with_cast(Elementwise& problem) {
  const auto is_dense_pass = [](const Pass& pass) {
    return pass.inputs.size() == 1 && is_dense(pass.inputs[0].walk) && is_dense(pass.output.walk);
  };
  if (problem.passes.size() != 2 || !std::ranges::all_of(problem.passes, is_dense_pass)) return;
  const Pass& first = problem.passes[0];
  const Pass& second = problem.passes[1];
  const bool unpacks =
      first.map == MAP_UNPACK && second.map == MAP_CAST && second.output.dtype == ISOBIT_F32;
  const bool packs =
      first.map == MAP_CAST && second.map == MAP_PACK && first.inputs[0].dtype == ISOBIT_F32;
  if (unpacks || packs)
    problem = {{{unpacks ? MAP_UNPACK : MAP_PACK, first.count, first.inputs, second.output}}};
}

}  // namespace

Operand::Operand(Slot where, const Layout& layout)
    : slot(where), dtype(layout.dtype), rank(layout.rank) {
  std::copy_n(layout.shape, rank, shape.begin());
  std::copy_n(layout.strides, rank, strides.begin());
}

Operand Operand::parts() const {
  Operand split = is_complex(dtype) ? part(0) : *this;
  split.shape[rank] = 2;
  split.strides[split.rank++] = is_complex(dtype) ? 1 : 0;
  return split;
}

Operand Operand::part(int index) const {
  Operand real = *this;
  real.dtype = describe(dtype).part;
  real.slot.offset += index * element_bytes(real.dtype);
  for (int64_t& stride : real.strides) stride *= 2;
  return real;
}

Operand Operand::words() const {
  Operand moved = dtype == ISOBIT_C128 ? parts() : *this;
  moved.dtype = ISOBIT_U8 + std::countr_zero(static_cast<uint64_t>(element_bytes(moved.dtype)));
  return moved;
}

PassBuilder::PassBuilder(const Request& request)
    : request_(request), output_({}, request.output()) {
  for (const Layout& layout : request.inputs()) {
    Operand input({static_cast<int>(inputs_.size())}, layout);
    if (layout.dtype == ISOBIT_F4E2M1) {
      const Operand bytes = scratch(layout.dtype, shape_of(layout));
      add(MAP_UNPACK, {input}, bytes);
      input = bytes;
    }
    inputs_.push_back(input);
  }
  if (output_.dtype == ISOBIT_F4E2M1) output_ = scratch(output_.dtype, shape_of(request.output()));
}

Operand PassBuilder::scratch(Dtype dtype, std::span<const int64_t> shape) {
  const int64_t offset = workspace_.add<std::byte>(element_count(shape) * element_bytes(dtype));
  return {{Slot::workspace, offset}, contiguous_layout(dtype, shape)};
}

Pass& PassBuilder::add(Map map, const std::vector<Operand>& inputs, const Operand& output) {
  return add_along(memory_order(output), map, inputs, output);
}

Pass& PassBuilder::add_failing(Map map, const std::vector<Operand>& inputs, const Operand& output,
                               Fault fault) {
  const Axes axes = last_first(output.rank);
  fault.words = (count_along(output, axes) >> FAULT_BITS) + 1;
  const Operand record = scratch(ISOBIT_U32, std::array{fault.words});
  fault.offset = record.slot.offset;
  problem_.fault = std::move(fault);
  add(MAP_MASK, {}, record).flip = UINT32_MAX;
  return add_along(axes, map, inputs, output);
}

Pass& PassBuilder::add_along(const Axes& axes, Map map, const std::vector<Operand>& inputs,
                             const Operand& output) {
  const auto elements = [&](const Operand& operand) {
    return Elements{operand.slot, operand.dtype, walk_along(operand, axes)};
  };
  Pass& pass =
      problem_.passes.emplace_back(Pass{map, count_along(output, axes), {}, elements(output)});
  std::ranges::transform(inputs, std::back_inserter(pass.inputs), elements);
  return pass;
}

Elementwise PassBuilder::finish() {
  if (output_.dtype == ISOBIT_F4E2M1) {
    const Layout flat =
        contiguous_layout(output_.dtype, std::array{element_count(request_.output())});
    add(MAP_PACK, {{output_.slot, flat}}, {{}, flat});
  }
  std::erase_if(problem_.passes, [](const Pass& pass) { return pass.count == 0; });
  problem_.workspace_bytes = workspace_.bytes();
  join_nibbles_with_cast(problem_);
  return std::move(problem_);
}

}  // namespace isobit::plugin
