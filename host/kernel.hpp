// A prepared call: the plugin's kernel, with the checks and the packing around it.
#pragma once

#include <isobit/call.h>

#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "host/catalogue.hpp"
#include "host/sparse/known_pattern.hpp"
#include "host/view.hpp"

namespace isobit::host {

// One kernel of a plugin. It must not outlive its device.
class PluginKernel {
 public:
  PluginKernel(const Device& device, const isobit_request& request);
  PluginKernel(const PluginKernel&) = delete;
  PluginKernel& operator=(const PluginKernel&) = delete;
  ~PluginKernel();

  [[nodiscard]] uint64_t workspace_bytes() const { return workspace_bytes_; }
  void launch(const isobit_binding* inputs, const isobit_binding* outputs,
              isobit_plugin_memory* workspace) const;

 private:
  const Device& device_;
  isobit_plugin_kernel* raw_ = nullptr;
  uint64_t workspace_bytes_ = 0;
};

// Operands are the inputs, followed by the outputs.
class Kernel {
 public:
  static constexpr HandleKind handle_kind = HandleKind::kernel;

  // `call` has passed read_call. Only constant inputs need a buffer. A sparse op needs its pattern.
  Kernel(std::shared_ptr<Device> device, const isobit_call& call, std::span<const View> operands,
         size_t input_count, std::shared_ptr<const Pattern> pattern = nullptr);

  [[nodiscard]] std::vector<Layout> output_layouts() const;
  void launch(std::span<const View> operands, size_t input_count) const;

 private:
  struct Operand {
    std::string name;
    Layout layout{};
    Extent extent;
    std::optional<View> constant;
    // For a device that takes no strides: the copy to or from this place in the workspace.
    std::unique_ptr<PluginKernel> packing;
    uint64_t packed_offset = 0;
  };

  void describe_operands(const isobit_call& call, std::span<const View> views,
                         const CatalogueEntry* entry);
  Attributes make_canonical(const isobit_call& call, const CatalogueEntry& entry,
                            std::vector<Layout>& layouts);
  void prepare(isobit_request request, std::vector<Layout> layouts);
  void check_view(const Operand& operand, const View& view) const;
  void check_overlap(std::span<const View> views) const;
  void launch_checked(std::span<const View> operands) const;

  std::shared_ptr<Device> device_;
  std::string op_;
  size_t input_count_;
  bool elementwise_ = false;
  std::vector<Operand> operands_;
  std::shared_ptr<const Pattern> pattern_;
  std::vector<std::shared_ptr<KnownPattern>> output_patterns_;  // One for each three outputs.
  std::unique_ptr<PluginKernel> main_;                          // None if the outputs are empty.
  uint64_t workspace_bytes_ = 0;
};

inline bool is_constant(const isobit_call& call, size_t input) {
  return input < 64 && (call.constant_inputs >> input & 1) != 0;
}

}  // namespace isobit::host
