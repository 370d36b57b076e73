#include "host/graphs/schedule.hpp"

#include <map>

#include "host/graphs/placement.hpp"

namespace isobit::host {

Schedule::Schedule(Recording recording) : recording_(std::move(recording)) {
  for (const auto& [views, kind] :
       {std::pair{&recording_.inputs, "input"}, {&recording_.outputs, "output"}}) {
    for (const View& view : *views) {
      arguments_.push_back(
          {&view, fmt::format("{} {}", kind, &view - views->data()), views == &recording_.outputs});
    }
  }
  lay_out();
  check_patterns_stay();
}

void Schedule::lay_out() {
  std::map<const Buffer*, size_t> argument_of;
  for (const Argument& argument : arguments_) {
    argument_of.emplace(argument.recorded->buffer.get(), argument_of.size());
  }
  std::vector<Lifetime> blocks;
  std::map<const Buffer*, size_t> block_of;
  std::vector<std::pair<Place*, size_t>> in_blocks;
  steps_.reserve(recording_.nodes.size());
  for (const Node& node : recording_.nodes) {
    if (node.kernel->does_nothing()) continue;
    const size_t time = steps_.size();
    Step& step = steps_.emplace_back(
        Step{node.kernel.get(), std::vector<Place>(node.operands.size()), Place{}});
    for (size_t index = 0; index < node.operands.size(); ++index) {
      const View& view = node.operands[index];
      Place& place = step.operands[index];
      if (!view.buffer->memory.is_placeholder()) {
        place.binding = view.binding();
        note_use(view, node.writes(index), std::nullopt);
      } else if (const auto found = argument_of.find(view.buffer.get());
                 found != argument_of.end()) {
        place = {first_argument + found->second, {nullptr, view.offset}};
        note_use(view, node.writes(index), found->second);
      } else {
        const auto [known, is_new] = block_of.emplace(view.buffer.get(), blocks.size());
        if (is_new)
          blocks.push_back({std::max<uint64_t>(view.buffer->memory.bytes(), 1), time, time});
        blocks[known->second].last = time;
        place = {arena_base, {nullptr, view.offset}};
        in_blocks.emplace_back(&place, known->second);
      }
    }
    const uint64_t bytes = node.kernel->workspace_bytes();
    if (bytes > 0 && node.kernel->leaves_record()) {
      step.workspace = {records_base, {nullptr, record_bytes_}};
      record_bytes_ += align_workspace(bytes);
    } else if (bytes > 0) {
      step.workspace.base = arena_base;
      in_blocks.emplace_back(&step.workspace, blocks.size());
      blocks.push_back({bytes, time, time});
    }
  }
  arena_bytes_ = place(blocks);
  for (const auto& [user, block] : in_blocks) {
    user->binding.offset += blocks[block].offset;
    user->last_use = blocks[block].last;
  }
  unshared_bytes_ = record_bytes_;
  for (const Lifetime& block : blocks) unshared_bytes_ += align_workspace(block.bytes);
}

void Schedule::note_use(const View& view, bool writes, std::optional<size_t> argument) {
  if (argument) {
    Argument& used = arguments_[*argument];
    used.is_written = used.is_written || writes;
    used.alignment = std::max<uint64_t>(used.alignment, element_bytes(view.layout.dtype));
    return;
  }
  const auto known = std::ranges::find_if(
      captures_, [&](const Capture& capture) { return same_view(*capture.view, view); });
  if (known == captures_.end()) return captures_.push_back({&view, writes});
  known->is_written = known->is_written || writes;
}

void Schedule::check_patterns_stay() {
  for (const Node& node : recording_.nodes) {
    if (!node.kernel->is_sparse() || node.operands[0].buffer->memory.is_placeholder()) continue;
    pattern_readers_.push_back(&node);
    for (const auto& [view, is_written] : captures_) {
      if (is_written && (overlap(*view, node.operands[0]) || overlap(*view, node.operands[1]))) {
        invalid("{}: an op of the graph writes to its pattern; make that an intermediate",
                node.kernel->op());
      }
    }
  }
}

void Schedule::check_argument(const Argument& argument, const View& view) const {
  const Layout& recorded = argument.recorded->layout;
  recording_.device->require_same(*view.buffer->device, "it", "the graph");
  const Extent extent = check_layout(view.layout);
  if (view.layout.dtype != recorded.dtype ||
      !std::ranges::equal(shape_of(view.layout), shape_of(recorded))) {
    invalid("it is {} {}, but {} {} was recorded", dtype_name(view.layout.dtype),
            text_of(view.layout), dtype_name(recorded.dtype), text_of(recorded));
  }
  if (!is_contiguous(view.layout)) invalid("it is not in C order; run `copy` first");
  check_bounds(view, extent);
  if ((view.buffer->origin().start + view.offset) % argument.alignment != 0) {
    invalid("the graph reads it in elements of {} bytes, but its offset is {}", argument.alignment,
            view.offset);
  }
  if (argument.is_written) view.buffer->check_writable();
}

void Schedule::check(std::span<const View> arguments, size_t input_count) const {
  if (input_count != recording_.inputs.size() || arguments.size() != arguments_.size()) {
    invalid("the graph has {} input(s) and {} output(s), but got {} and {}",
            recording_.inputs.size(), recording_.outputs.size(), input_count,
            arguments.size() - input_count);
  }
  for (size_t index = 0; index < arguments.size(); ++index) {
    const Argument& own = arguments_[index];
    in_context(own.name, [&] { check_argument(own, arguments[index]); });
    for (size_t other = 0; other < index; ++other) {
      if ((own.is_written || arguments_[other].is_written) &&
          overlap(arguments[index], arguments[other])) {
        invalid("{} overlaps {}, and the graph writes to one", own.name, arguments_[other].name);
      }
    }
    for (const auto& [view, is_written] : captures_) {
      if ((own.is_written || is_written) && overlap(arguments[index], *view)) {
        invalid("{} overlaps a tensor that was recorded, and the graph writes to one", own.name);
      }
    }
  }
}

void Schedule::note_writes(std::span<const View> arguments) const {
  for_each_written(arguments, [](const View& view) {
    const Extent extent = check_layout(view.layout);
    view.buffer->note_write(view.offset + extent.begin, view.offset + extent.end);
  });
}

}  // namespace isobit::host
