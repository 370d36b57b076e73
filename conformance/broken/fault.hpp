// Plugins that wrap the CPU plugin with one fault each, to show that the suite can fail. They rely
// on its memory being the process's own.
#pragma once

#include <isobit/extensions/bounds.h>
#include <isobit/plugin.h>

#include <atomic>
#include <cstring>
#include <functional>
#include <string>
#include <vector>

#include "conformance/format.hpp"

namespace isobit::broken {

using conformance::FloatFormat;
using conformance::format_of;

// A tensor, whose elements are counted in C order.
struct Elements {
  [[nodiscard]] int64_t size() const { return element_count(layout); }
  [[nodiscard]] int64_t width() const { return element_bytes(layout.dtype); }
  [[nodiscard]] FloatFormat format() const { return format_of(layout.dtype); }
  [[nodiscard]] std::byte* address(int64_t index) const;
  [[nodiscard]] uint64_t bits(int64_t index) const;
  void set_bits(int64_t index, uint64_t value) const {
    std::memcpy(address(index), &value, width());
  }
  [[nodiscard]] double get(int64_t index) const { return format().decode(bits(index)); }
  void set(int64_t index, double value) const { set_bits(index, format().nearest(value)); }

  std::byte* first;
  Layout layout;
};

struct Fault;

// What a kernel keeps of its request.
struct Plan {
  std::string op;
  std::vector<Layout> inputs;
  Layout output;
  std::vector<Layout> later_outputs;
  bool relu;
  uint32_t threads;
  uint64_t chunk;
  const isobit_request* request;  // Dangles once prepare has returned.
  const Fault* fault = nullptr;   // If it applies to this kernel.
  isobit_plugin_kernel* good = nullptr;
  uint64_t workspace_bytes = 0;
  std::atomic<uint64_t> launches = 0;
};

struct Launch {
  [[nodiscard]] Elements input(size_t index) const;
  [[nodiscard]] Elements output() const;
  [[nodiscard]] Elements later_output(size_t index) const;
  // Runs the CPU plugin's kernel.
  void good() const;

  // Sets each output of an elementwise op to compute(a, b).
  void map(const std::function<double(double, double)>& compute) const;
  // Sets each output of a sum, mean or matmul from add(terms), each factor passing through `read`.
  void sum(
      const std::function<double(std::vector<double>&)>& add,
      double (*read)(double) = [](double value) { return value; }) const;

  Plan& plan;
  std::vector<isobit_binding> inputs;
  isobit_binding target;
  std::vector<isobit_binding> later_targets;
  isobit_binding workspace;
};

struct Fault {
  const char* name;
  // The kernels that the next two apply to: an extended glob of OP/DTYPE/MODE.
  const char* where = "";
  void (*launch)(Launch&) = nullptr;
  void (*edit_plan)(Plan&) = nullptr;  // Before the CPU plugin prepares it.
  void (*edit_table)(isobit_plugin&) = nullptr;
  isobit_bound declares{};  // For the same kernels.
};

std::vector<Fault> arithmetic_faults();
std::vector<Fault> fourier_faults();
std::vector<Fault> memory_faults();
std::vector<Fault> sparse_faults();
std::vector<Fault> abi_faults();

const isobit_host& host();
// The table before `edit_table`.
const isobit_plugin& unedited();

}  // namespace isobit::broken
