// The CUDA plugin's kernels: a shared launch plan, or a vendor library in fast mode.
#pragma once

#include <memory>
#include <optional>

#include "plugins/cuda/cublas.hpp"
#include "plugins/cuda/cudnn.hpp"

namespace isobit::cuda {

// What the kernels of one device share. It is used under a Context::Use.
class Resources {
 public:
  Resources(const isobit_host& host, CUdevice device, const gpu::Limits& limits)
      : host_(host), context_(device), limits_(limits) {}
  Resources(const Resources&) = delete;
  Resources& operator=(const Resources&) = delete;
  ~Resources();

  [[nodiscard]] Context& context() { return context_; }
  [[nodiscard]] const gpu::Limits& limits() const { return limits_; }
  // NULL if the library is absent; our own kernels then do its work, on the same GPU.
  const Cublas* cublas() { return started(cublas_); }
  const Cudnn* cudnn() { return started(cudnn_); }
  void log(uint32_t level, const std::string& message) const {
    host_.log(level, ("cuda: " + message).c_str());
  }

 private:
  template <class Vendor>
  const Vendor* started(std::optional<std::unique_ptr<Vendor>>& slot) {
    const std::lock_guard lock(mutex_);
    try {
      if (!slot) slot = std::make_unique<Vendor>();
    } catch (const Error& error) {
      if (error.status() != ISOBIT_UNSUPPORTED) throw;
      log(ISOBIT_LOG_WARNING, std::string(error.what()) + "; using isobit's own kernels");
      slot = nullptr;
    }
    return slot->get();
  }

  const isobit_host& host_;
  Context context_;
  gpu::Limits limits_;
  std::mutex mutex_;
  std::optional<std::unique_ptr<Cublas>> cublas_;
  std::optional<std::unique_ptr<Cudnn>> cudnn_;
};

// A plan whose kernels are loaded, and whose matrix products go to cuBLAS or to Hopper's own.
class LoadedPlan {
 public:
  LoadedPlan(Resources& resources, gpu::Plan plan);

  [[nodiscard]] uint64_t workspace_bytes() const { return plan_.workspace_bytes; }
  // Runs the steps on constant inputs, once.
  void prepare(const isobit_binding* constants);
  void enqueue(const Lane& lane, const isobit_arguments& arguments) const {
    enqueue(lane, arguments, plan_.preparing_steps, plan_.steps.size());
  }
  [[nodiscard]] bool may_fail() const { return plan_.may_fail(); }
  void raise_fault(isobit_binding workspace) const;

 private:
  void enqueue(const Lane& lane, const isobit_arguments& arguments, size_t begin, size_t end) const;

  Resources& resources_;
  gpu::Plan plan_;
  std::vector<CUfunction> functions_;  // NULL for a product that one of these two takes.
  CUfunction residue_product_ = nullptr;
  const Cublas* cublas_ = nullptr;
};

class Kernel : public plugin::Kernel {
 public:
  explicit Kernel(Resources& resources) : resources_(resources) {}

  void launch(const isobit_arguments& arguments) const final;
  // Needs a Context::Use.
  virtual void enqueue(const Lane& lane, const isobit_arguments& arguments) const = 0;

 protected:
  [[nodiscard]] Resources& resources() const { return resources_; }

 private:
  Resources& resources_;
};

std::unique_ptr<Kernel> load_plan(Resources& resources, gpu::Plan plan);
std::unique_ptr<Kernel> prepare_exact(Resources& resources, const plugin::Problem& problem,
                                      int64_t chunk, const isobit_binding* constants = nullptr);
// NULL if no vendor library takes this product as it lies in memory.
std::unique_ptr<Kernel> prepare_fast(Resources& resources, const plugin::Request& request,
                                     const plugin::Product& problem);

}  // namespace isobit::cuda
