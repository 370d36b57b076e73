// A prepared call: the plugin's kernel, with the checks and the packing around it.
#pragma once

#include <isobit/call.h>

#include <functional>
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
  [[nodiscard]] isobit_plugin_kernel* raw() const { return raw_; }
  [[nodiscard]] uint32_t input_count() const { return input_count_; }
  [[nodiscard]] uint32_t output_count() const { return output_count_; }
  [[nodiscard]] bool leaves_record() const { return leaves_record_; }
  void launch(const isobit_arguments& arguments) const;
  void read_record(isobit_binding workspace) const;

 private:
  const Device& device_;
  uint32_t input_count_;
  uint32_t output_count_;
  isobit_plugin_kernel* raw_ = nullptr;
  uint64_t workspace_bytes_ = 0;
  bool leaves_record_ = false;
};

using Bindings = boost::container::small_vector<isobit_binding, 8>;
Bindings bindings_of(std::span<const View> views);

// Operands are the inputs, followed by the outputs.
class Kernel {
 public:
  static constexpr HandleKind handle_kind = HandleKind::kernel;

  // `call` has passed read_call. `device` need not own the device, if the kernel's holder does.
  // Only constant inputs need a buffer. A sparse op needs its pattern.
  Kernel(std::shared_ptr<Device> device, const isobit_call& call, std::span<const View> operands,
         size_t input_count, std::shared_ptr<const Pattern> pattern = nullptr);

  [[nodiscard]] const Device* handle_owner() const { return device_.get(); }
  [[nodiscard]] const Device& device() const { return *device_; }
  [[nodiscard]] const std::string& op() const { return op_; }
  [[nodiscard]] size_t input_count() const { return input_count_; }
  [[nodiscard]] size_t output_count() const { return operands_.size() - input_count_; }
  [[nodiscard]] const Layout& output_layout(size_t index) const {
    return operands_[input_count_ + index].layout;
  }
  [[nodiscard]] bool is_sparse() const { return pattern_ != nullptr; }
  [[nodiscard]] bool does_nothing() const { return !main_; }
  [[nodiscard]] uint64_t workspace_bytes() const { return workspace_bytes_; }
  // Whether, on a queue of the plugin's, its workspace must be kept for read_record.
  [[nodiscard]] bool leaves_record() const { return main_ && main_->leaves_record(); }

  // Checks, computes, and returns when the outputs are written.
  void launch(std::span<const View> operands, size_t input_count) const;

  // The steps of that, for queues and graphs. Only check and check_pattern name the op in an error.
  void check(std::span<const View> operands, size_t input_count) const;
  void check_pattern(const View& offsets, const View& columns) const;
  void note_writes(std::span<const View> operands) const;
  void mark_patterns(std::span<const View> operands) const;
  // With no queue, returns when the outputs are written.
  void start(const Bindings& operands, isobit_binding workspace, isobit_plugin_queue* queue) const;
  void read_record(isobit_binding workspace) const { main_->read_record(workspace); }
  // Calls visit(plugin's kernel, arguments) for each launch that `start` would make.
  using Visit = std::function<void(const PluginKernel&, const isobit_arguments&)>;
  void list_launches(const Bindings& operands, isobit_binding workspace, const Visit& visit) const;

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
  template <class Launch>
  void for_each_launch(const Bindings& operands, isobit_binding workspace,
                       isobit_plugin_queue* queue, const Launch& launch) const;

  std::shared_ptr<Device> device_;
  std::string op_;
  size_t input_count_;
  bool elementwise_ = false;
  std::vector<Operand> operands_;
  std::shared_ptr<const Pattern> pattern_;
  std::vector<std::shared_ptr<KnownPattern>> output_patterns_;  // One for each three outputs.
  std::unique_ptr<PluginKernel> main_;                          // None if the outputs are empty.
  uint64_t workspace_bytes_ = 0;
  bool packs_ = false;
  uint64_t packing_offset_ = 0;  // Of the copies' own workspace, which must spare a record.
};

inline uint64_t align_workspace(uint64_t bytes) { return (bytes + 255) / 256 * 256; }

inline bool is_constant(const isobit_call& call, size_t input) {
  return input < 64 && (call.constant_inputs >> input & 1) != 0;
}

}  // namespace isobit::host
