// Queues as CUDA streams, with their events, graphs and pinned memory.
#pragma once

#include <isobit/extensions/graphs.hpp>
#include <optional>

#include "plugins/cuda/context.hpp"

namespace isobit::cuda {

class Stream final : public plugin::Graphs {
 public:
  // Makes one of its own, if none is given.
  Stream(Context& context, std::optional<CUstream> given);
  Stream(const Stream&) = delete;
  Stream& operator=(const Stream&) = delete;
  ~Stream() override;

  static const Stream& of(const plugin::Queue& queue) { return static_cast<const Stream&>(queue); }
  [[nodiscard]] const Lane& lane() const { return lane_; }

  void write(isobit_binding target, std::span<const std::byte> source) override;
  void read(isobit_binding source, std::span<std::byte> target) override;
  void copy(isobit_binding target, isobit_binding source, uint64_t bytes) override;
  std::unique_ptr<plugin::Event> record() override;
  void wait(plugin::Event& event) override;
  void* native_handle() override { return lane_.stream; }
  std::unique_ptr<plugin::Graph> create_graph(std::span<const plugin::Launch> launches) override;

 private:
  Context& context_;
  Lane lane_;
  bool is_own_;
};

std::unique_ptr<plugin::Pinned> allocate_pinned(const Context& context, uint64_t bytes);

}  // namespace isobit::cuda
