#include "host/run.hpp"

#include "host/call_key.hpp"

namespace isobit::host {
namespace {

std::vector<Layout> layouts_of(std::span<const View> views) {
  std::vector<Layout> layouts;
  for (const View& view : views) layouts.push_back(view.layout);
  return layouts;
}

void add_outputs(const Kernel& kernel, Operands& operands, const MakeOutput& make_output) {
  in_context(kernel.op(), [&] {
    for (size_t index = 0; index < kernel.output_count(); ++index) {
      operands.push_back(make_output(kernel.output_layout(index)));
    }
  });
}

}  // namespace

std::shared_ptr<KnownPattern> pattern_of(const isobit_call& call, std::span<const View> inputs) {
  // The catalogue refuses too few inputs.
  if (inputs.size() < 2 || !is_sparse_op(call.op)) return nullptr;
  return in_context(call.op, [&] { return KnownPattern::of(inputs[0], inputs[1]); });
}

std::vector<Layout> infer(const isobit_call& call, std::span<const Layout> inputs,
                          size_t output_count, const Pattern* pattern) {
  if (is_vendor_op(call.op)) {
    invalid("{}: the host does not know a vendor op's outputs; make them, then prepare and launch",
            call.op);
  }
  const CatalogueEntry& entry = find_op(call.op);
  return in_context(call.op, [&] {
    entry.check_output_count(output_count);
    return entry.resolve(inputs, {call.attributes, call.attribute_count}, call.out_dtype, pattern)
        .outputs();
  });
}

std::vector<Layout> infer(const isobit_call& call, std::span<const View> inputs,
                          size_t output_count) {
  const std::shared_ptr<KnownPattern> known = pattern_of(call, inputs);
  return infer(call, layouts_of(inputs), output_count, known ? known->pattern().get() : nullptr);
}

std::shared_ptr<const Kernel> complete_call(const std::shared_ptr<Device>& device,
                                            const isobit_call& given, Operands& operands,
                                            size_t output_count, const MakeOutput& make_output) {
  const size_t input_count = operands.size();
  const std::shared_ptr<KnownPattern> known = pattern_of(given, all_of(operands));
  // A kernel that is kept must hold no buffer, and a sparse one is kept beside its pattern.
  isobit_call call = given;
  if (known) call.constant_inputs = 0;
  const bool keeps = known ? operands[1].buffer->device == device
                           : call.constant_inputs == 0 && !device->opening().is_layered;
  const CallKey key(call, all_of(operands), output_count);
  std::shared_ptr<const Kernel> kernel = !keeps  ? nullptr
                                         : known ? known->kernel(key.text())
                                                 : device->kernels().find(key.text());
  if (kernel) {
    add_outputs(*kernel, operands, make_output);
    return kernel;
  }
  // The outputs come first, so that one too large for the memory costs no preparation.
  for (const Layout& output : infer(call, layouts_of(all_of(operands)), output_count,
                                    known ? known->pattern().get() : nullptr)) {
    operands.push_back(in_context(call.op, [&] { return make_output(output); }));
  }
  const std::shared_ptr<Device> unowned(std::shared_ptr<void>(), device.get());
  kernel = std::make_shared<Kernel>(known ? device : unowned, call, all_of(operands), input_count,
                                    known ? known->pattern() : nullptr);
  if (keeps && known) known->keep(std::string(key.text()), kernel);
  if (keeps && !known) device->kernels().keep(key.text(), kernel);
  return kernel;
}

void run(const std::shared_ptr<Device>& device, const isobit_call& call, Operands& operands,
         size_t output_count) {
  const size_t input_count = operands.size();
  complete_call(device, call, operands, output_count, [&](const Layout& layout) {
    return View::allocate(device, layout);
  })->launch(all_of(operands), input_count);
}

View copy_of(const View& view) {
  Operands operands{view};
  run(view.buffer->device, {.size = sizeof(isobit_call), .op = "copy"}, operands, 1);
  return operands.back();
}

View packed(const View& view) {
  check_bounds(view, check_layout(view.layout));
  // The rest of a last byte may hold another view's element.
  const bool whole_bytes = element_count(view.layout) * describe(view.layout.dtype).bits % 8 == 0;
  return is_contiguous(view.layout) && whole_bytes ? view : copy_of(view);
}

}  // namespace isobit::host
