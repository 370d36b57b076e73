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

// Makes the outputs and computes them.
std::vector<View> run(const std::shared_ptr<Device>& device, const isobit_call& call,
                      std::vector<View> inputs, size_t output_count);

// Checks the view. Returns it if it is in C order, or else such a copy on the same device.
View packed(const View& view);

}  // namespace isobit::host
