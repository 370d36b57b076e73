#include "host/kernel.hpp"

#include <algorithm>

#include "host/log.hpp"
#include "host/thread_pool.hpp"
#include "host/trace.hpp"

namespace isobit::host {
namespace {

std::string output_name(const CatalogueEntry* entry, size_t index) {
  const size_t count = entry == nullptr ? 0 : entry->op().outputs.size();
  return count > 1 && index < count ? fmt::format("the output {}", entry->op().outputs[index])
                                    : "the output";
}

// So that no plugin meets a huge stride, unchecked because nothing steps along it.
Layout with_tidy_strides(const Layout& layout) {
  Layout tidy = contiguous_layout(layout.dtype, shape_of(layout));
  if (is_contiguous(layout)) return tidy;
  for (uint32_t axis = 0; axis < layout.rank; ++axis) {
    tidy.strides[axis] = layout.shape[axis] == 1 ? 0 : layout.strides[axis];
  }
  return tidy;
}

std::unique_ptr<PluginKernel> prepare_copy(const Device& device, isobit_request request,
                                           const Layout& from, const Layout& to) {
  const isobit_binding not_constant{};
  request.mode = ISOBIT_EXACT;
  request.op = "copy";
  request.inputs = &from;
  request.outputs = &to;
  request.input_count = request.output_count = 1;
  request.attribute_count = 0;
  request.constants = &not_constant;
  request.pattern = nullptr;
  return std::make_unique<PluginKernel>(device, request);
}

}  // namespace

PluginKernel::PluginKernel(const Device& device, const isobit_request& request)
    : device_(device), input_count_(request.input_count), output_count_(request.output_count) {
  const Span span("prepare", request.op, device.id());
  device.with_room([&] {
    device.call([&](const isobit_plugin& table, isobit_plugin_device* raw) {
      return table.prepare(raw, &request, &raw_, &workspace_bytes_);
    });
  });
  leaves_record_ = device.has_queues() && device.extensions().queues.leaves_record(raw_) != 0;
  log(ISOBIT_LOG_DEBUG, "{}: prepared {}, with a workspace of {} bytes", device.id(), request.op,
      workspace_bytes_);
}

PluginKernel::~PluginKernel() {
  device_.dispose([&](const isobit_plugin& table, isobit_plugin_device*) { table.destroy(raw_); });
}

void PluginKernel::launch(const isobit_arguments& arguments) const {
  device_.call([&](const isobit_plugin& table, isobit_plugin_device*) {
    return table.launch(raw_, &arguments);
  });
}

void PluginKernel::read_record(isobit_binding workspace) const {
  device_.call([&](const isobit_plugin&, isobit_plugin_device*) {
    return device_.extensions().queues.read_record(raw_, workspace);
  });
}

Bindings bindings_of(std::span<const View> views) {
  Bindings bindings;
  for (const View& view : views) bindings.push_back(view.binding());
  return bindings;
}

Kernel::Kernel(std::shared_ptr<Device> device, const isobit_call& call,
               std::span<const View> operands, size_t input_count,
               std::shared_ptr<const Pattern> pattern)
    : device_(std::move(device)),
      op_(call.op),
      input_count_(input_count),
      pattern_(std::move(pattern)) {
  const CatalogueEntry* entry = is_vendor_op(op_) ? nullptr : &find_op(op_);
  in_context(op_, [&] {
    describe_operands(call, operands, entry);
    std::vector<Layout> layouts;
    for (const View& view : operands) layouts.push_back(view.layout);
    std::vector<isobit_attribute> attributes(call.attributes,
                                             call.attributes + call.attribute_count);
    Attributes canonical;
    if (entry != nullptr) {
      elementwise_ = entry->op().elementwise;
      canonical = make_canonical(call, *entry, layouts);
      attributes = views_of(canonical);
      if (element_count(layouts[input_count_]) == 0) return;
    }
    const isobit_pattern pattern_view = pattern_ ? pattern_->view() : isobit_pattern{};
    prepare({.size = sizeof(isobit_request),
             .mode = call.mode,
             .op = call.op,
             .attributes = attributes.data(),
             .attribute_count = static_cast<uint32_t>(attributes.size()),
             .threads = call.threads == 0 ? default_threads() : call.threads,
             .chunk = std::min(call.chunk, uint64_t{1} << 56),
             .pattern = pattern_ ? &pattern_view : nullptr},
            std::move(layouts));
  });
}

void Kernel::describe_operands(const isobit_call& call, std::span<const View> views,
                               const CatalogueEntry* entry) {
  operands_.resize(views.size());
  for (size_t index = 0; index < views.size(); ++index) {
    Operand& operand = operands_[index];
    const bool is_input = index < input_count_;
    operand.name = !is_input          ? output_name(entry, index - input_count_)
                   : entry != nullptr ? entry->input_name(index)
                                      : fmt::format("input {}", index);
    in_context(operand.name, [&] {
      operand.layout = views[index].layout;
      operand.extent = check_layout(operand.layout);
      if (!is_input) check_distinct_elements(operand.layout);
      if (is_input && is_constant(call, index)) {
        check_view(operand, views[index]);
        if (views[index].buffer->memory.is_placeholder()) {
          invalid("it is a graph's placeholder, so it cannot be constant");
        }
        operand.constant = views[index];
      }
    });
  }
}

Attributes Kernel::make_canonical(const isobit_call& call, const CatalogueEntry& entry,
                                  std::vector<Layout>& layouts) {
  entry.check_output_count(layouts.size() - input_count_);
  Resolution resolution = entry.resolve(
      std::span(layouts).first(input_count_), {call.attributes, call.attribute_count},
      call.out_dtype == ISOBIT_NO_DTYPE ? layouts.back().dtype : call.out_dtype, pattern_.get());
  layouts = std::move(resolution.inputs);
  for (const Layout& needed : resolution.outputs()) {
    const Operand& operand = operands_[layouts.size()];
    const Layout& given = operand.layout;
    if (given.dtype != needed.dtype || !std::ranges::equal(shape_of(given), shape_of(needed))) {
      invalid("{} is {} {}, but the result is {} {}", operand.name, dtype_name(given.dtype),
              text_of(given), dtype_name(needed.dtype), text_of(needed));
    }
    if (describe(given.dtype).bits < 8 && !is_contiguous(given)) {
      invalid("an output of {} must be in C order, as its elements share bytes",
              dtype_name(given.dtype));
    }
    layouts.push_back(insert_axes(given, resolution.hidden_axes));
  }
  for (const Portion portion : resolution.portions) {
    output_patterns_.push_back(std::make_shared<KnownPattern>(select(pattern_, portion)));
  }
  return std::move(resolution.attributes);
}

void Kernel::prepare(isobit_request request, std::vector<Layout> layouts) {
  const bool takes_strides =
      ((device_->info().flags & ISOBIT_DEVICE_STRIDED) != 0 && !pattern_) || op_ == "copy";
  std::vector<isobit_binding> constants(input_count_);
  for (size_t index = 0; index < layouts.size(); ++index) {
    Operand& operand = operands_[index];
    const Layout strided = layouts[index] = with_tidy_strides(layouts[index]);
    if (!takes_strides && !is_contiguous(strided)) {
      layouts[index] = contiguous_layout(strided.dtype, shape_of(strided));
      operand.packing = index < input_count_
                            ? prepare_copy(*device_, request, strided, layouts[index])
                            : prepare_copy(*device_, request, layouts[index], strided);
      workspace_bytes_ = std::max(workspace_bytes_, operand.packing->workspace_bytes());
      packs_ = true;
    } else if (operand.constant) {
      constants[index] = operand.constant->binding();
    }
  }
  request.inputs = layouts.data();
  request.input_count = static_cast<uint32_t>(input_count_);
  request.outputs = layouts.data() + input_count_;
  request.output_count = static_cast<uint32_t>(layouts.size() - input_count_);
  request.constants = constants.data();
  main_ = std::make_unique<PluginKernel>(*device_, request);

  if (packs_ && main_->leaves_record()) packing_offset_ = align_workspace(main_->workspace_bytes());
  workspace_bytes_ = std::max(packing_offset_ + workspace_bytes_, main_->workspace_bytes());
  for (size_t index = 0; index < layouts.size(); ++index) {
    if (!operands_[index].packing) continue;
    operands_[index].packed_offset = align_workspace(workspace_bytes_);
    workspace_bytes_ = operands_[index].packed_offset + packed_bytes(layouts[index]);
  }
  if (workspace_bytes_ > 0) device_->return_workspace(device_->borrow_workspace(workspace_bytes_));
}

void Kernel::check_view(const Operand& operand, const View& view) const {
  if (view.buffer->device != device_)
    device_->require_same(*view.buffer->device, "it", "the kernel");
  if (!same_layout(operand.layout, view.layout)) {
    invalid("its dtype, shape or strides are not those prepared, {} {}",
            dtype_name(operand.layout.dtype), text_of(operand.layout));
  }
  check_bounds(view, operand.extent);
  if (operand.constant &&
      (operand.constant->buffer != view.buffer || operand.constant->offset != view.offset)) {
    invalid("it was prepared as a constant, but is now another tensor");
  }
}

void Kernel::check_overlap(std::span<const View> views) const {
  for (size_t output = input_count_; output < views.size(); ++output) {
    for (size_t other = 0; other < output; ++other) {
      if (!distance(*views[output].buffer, *views[other].buffer)) continue;
      const bool in_place =
          elementwise_ && !operands_[other].constant && same_view(views[output], views[other]);
      if (!in_place && overlap(views[output], views[other])) {
        invalid(
            "{} overlaps {}; only an elementwise op may write to an input, and only to the very "
            "same view",
            operands_[output].name, operands_[other].name);
      }
    }
  }
}

void Kernel::check(std::span<const View> operands, size_t input_count) const {
  in_context(op_, [&] {
    if (input_count != input_count_ || operands.size() != operands_.size()) {
      invalid("prepared with {} input(s) and {} output(s), but launched with {} and {}",
              input_count_, output_count(), input_count, operands.size() - input_count);
    }
    for (size_t index = 0; index < operands.size(); ++index) {
      in_context(operands_[index].name, [&] {
        check_view(operands_[index], operands[index]);
        if (index >= input_count_) operands[index].buffer->check_writable();
      });
    }
    check_overlap(operands);
  });
  if (pattern_) check_pattern(operands[0], operands[1]);
}

void Kernel::check_pattern(const View& offsets, const View& columns) const {
  in_context(op_, [&] {
    if (!KnownPattern::of(offsets, columns)->pattern()->equals(*pattern_)) {
      invalid("offsets and columns are not the pattern that was prepared; prepare this one");
    }
  });
}

void Kernel::note_writes(std::span<const View> operands) const {
  for (size_t index = input_count_; index < operands.size(); ++index) {
    const Extent extent = operands_[index].extent;
    const View& output = operands[index];
    output.buffer->note_write(output.offset + extent.begin, output.offset + extent.end);
  }
}

void Kernel::mark_patterns(std::span<const View> operands) const {
  for (size_t matrix = 0; matrix < output_patterns_.size(); ++matrix) {
    const size_t first = input_count_ + 3 * matrix;
    KnownPattern::mark(output_patterns_[matrix], operands[first], operands[first + 1]);
  }
}

void Kernel::launch(std::span<const View> operands, size_t input_count) const {
  check(operands, input_count);
  if (!main_) return;
  const Span span("launch", op_, device_->id());
  in_context(op_, [&] {
    const Bindings bindings = bindings_of(operands);
    std::unique_ptr<Memory> workspace;
    if (workspace_bytes_ > 0) workspace = device_->borrow_workspace(workspace_bytes_);
    note_writes(operands);
    start(bindings, workspace ? workspace->binding(0) : isobit_binding{}, nullptr);
    if (workspace) device_->return_workspace(std::move(workspace));
    mark_patterns(operands);
  });
}

template <class Launch>
void Kernel::for_each_launch(const Bindings& operands, isobit_binding workspace,
                             isobit_plugin_queue* queue, const Launch& launch) const {
  const auto step = [&](const PluginKernel& kernel, const isobit_binding* inputs,
                        const isobit_binding* outputs, uint64_t scratch) {
    launch(kernel, isobit_arguments{.size = sizeof(isobit_arguments),
                                    .inputs = inputs,
                                    .outputs = outputs,
                                    .workspace = {workspace.memory, workspace.offset + scratch},
                                    .queue = queue});
  };
  if (!packs_) return step(*main_, operands.data(), operands.data() + input_count_, 0);
  Bindings packed = operands;
  for (size_t index = 0; index < operands.size(); ++index) {
    const Operand& operand = operands_[index];
    if (!operand.packing) continue;
    packed[index] = {workspace.memory, workspace.offset + operand.packed_offset};
    if (index < input_count_)
      step(*operand.packing, &operands[index], &packed[index], packing_offset_);
  }
  step(*main_, packed.data(), packed.data() + input_count_, 0);
  for (size_t index = input_count_; index < operands.size(); ++index) {
    if (!operands_[index].packing) continue;
    step(*operands_[index].packing, &packed[index], &operands[index], packing_offset_);
  }
}

void Kernel::start(const Bindings& operands, isobit_binding workspace,
                   isobit_plugin_queue* queue) const {
  for_each_launch(operands, workspace, queue,
                  [](const PluginKernel& kernel, const isobit_arguments& arguments) {
                    kernel.launch(arguments);
                  });
}

void Kernel::list_launches(const Bindings& operands, isobit_binding workspace,
                           const Visit& visit) const {
  for_each_launch(operands, workspace, nullptr, visit);
}

}  // namespace isobit::host
