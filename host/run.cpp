#include "host/run.hpp"

namespace isobit::host {
namespace {

std::vector<Layout> layouts_of(std::span<const View> views) {
  std::vector<Layout> layouts;
  for (const View& view : views) layouts.push_back(view.layout);
  return layouts;
}

std::shared_ptr<const Kernel> sparse_kernel(const std::shared_ptr<Device>& device, isobit_call call,
                                            std::vector<View> operands, size_t output_count,
                                            KnownPattern& known) {
  const std::vector<Layout> inputs = layouts_of(operands);
  in_context(call.op, [&] {
    find_op(call.op).check_output_count(output_count);
    for (const Layout& input : inputs) check_rank(input.rank);
  });
  // A kernel that is kept beside a buffer must not hold that buffer, or belong to another device.
  call.constant_inputs = 0;
  const bool keeps = operands[1].buffer->device == device;
  std::string key = KnownPattern::key_of(call, inputs);
  std::shared_ptr<const Kernel> kernel = keeps ? known.kernel(key) : nullptr;
  if (kernel) return kernel;
  for (const Layout& output : infer(call, inputs, output_count, known.pattern().get())) {
    operands.push_back({.layout = output});
  }
  kernel = std::make_shared<Kernel>(device, call, operands, inputs.size(), known.pattern());
  if (keeps) known.keep(std::move(key), kernel);
  return kernel;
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

std::vector<View> run(const std::shared_ptr<Device>& device, const isobit_call& call,
                      std::vector<View> inputs, size_t output_count) {
  const std::shared_ptr<KnownPattern> known = pattern_of(call, inputs);
  const std::shared_ptr<const Kernel> kept =
      known ? sparse_kernel(device, call, inputs, output_count, *known) : nullptr;
  const size_t input_count = inputs.size();
  std::vector<View> operands = std::move(inputs);
  // The outputs come first, so that one too large for the memory costs no preparation.
  for (const Layout& output :
       kept ? kept->output_layouts() : infer(call, layouts_of(operands), output_count)) {
    operands.push_back(in_context(call.op, [&] { return View::allocate(device, output); }));
  }
  if (kept) {
    kept->launch(operands, input_count);
  } else {
    Kernel(device, call, operands, input_count).launch(operands, input_count);
  }
  return {operands.end() - static_cast<ptrdiff_t>(output_count), operands.end()};
}

View packed(const View& view) {
  check_bounds(view, check_layout(view.layout));
  // The rest of a last byte may hold another view's element.
  const bool whole_bytes = element_count(view.layout) * describe(view.layout.dtype).bits % 8 == 0;
  if (is_contiguous(view.layout) && whole_bytes) return view;
  return run(view.buffer->device, {.size = sizeof(isobit_call), .op = "copy"}, {view}, 1).front();
}

}  // namespace isobit::host
