// Calls that need no kernel of the application's: their outputs' layouts, and the outputs
// themselves. Each call has passed read_call.
#pragma once

#include "host/kernel.hpp"

namespace isobit::host {

// NULL unless the op is sparse.
std::shared_ptr<KnownPattern> pattern_of(const isobit_call& call, std::span<const View> inputs);

// In C order. `pattern` may be NULL.
std::vector<Layout> infer(const isobit_call& call, std::span<const Layout> inputs,
                          size_t output_count, const Pattern* pattern = nullptr);
std::vector<Layout> infer(const isobit_call& call, std::span<const View> inputs,
                          size_t output_count);

// Adds the outputs to `operands`, each from make_output(layout), and gives a kernel for them. That
// may be one that is kept, and does not keep the device alive.
using MakeOutput = std::function<View(const Layout&)>;
std::shared_ptr<const Kernel> complete_call(const std::shared_ptr<Device>& device,
                                            const isobit_call& call, Operands& operands,
                                            size_t output_count, const MakeOutput& make_output);

// Makes the outputs, adds them to `operands`, and computes them.
void run(const std::shared_ptr<Device>& device, const isobit_call& call, Operands& operands,
         size_t output_count);

// In C order, on the same device.
View copy_of(const View& view);

// Checks the view. Returns it if it is in C order, or else such a copy on the same device.
View packed(const View& view);

}  // namespace isobit::host
