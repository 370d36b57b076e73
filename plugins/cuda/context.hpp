// A GPU's primary context, which the application's own CUDA code shares.
#pragma once

#include <map>
#include <mutex>

#include "plugins/cuda/driver.hpp"
#include "plugins/gpu/plan.hpp"

namespace isobit::cuda {

class Context;

// cuBLAS's workspace for the work of one stream, made when it is first needed.
class VendorScratch {
 public:
  // What cuBLAS asks for on Hopper. It picks its kernels by this, so every stream has the same.
  static constexpr size_t bytes = size_t{32} << 20;

  explicit VendorScratch(Context& context) : context_(context) {}
  void* get();

 private:
  Context& context_;
  std::mutex mutex_;
  std::shared_ptr<isobit_plugin_memory> memory_;
};

// Where work goes.
struct Lane {
  CUstream stream;
  std::shared_ptr<VendorScratch> scratch;
};

struct Grid {
  int64_t groups;
  int64_t threads;
  int64_t shared_bytes = 0;
  bool overlaps = false;  // As in gpu::Step.
};

void allow_shared_bytes(CUfunction function, int bytes);
void launch_kernel(const Lane& lane, CUfunction function, Grid grid, void** arguments);

class Context {
 public:
  // Makes the context current, and leaves the thread's as it found it.
  class Use {
   public:
    explicit Use(const Context& context);
    Use(const Use&) = delete;
    Use& operator=(const Use&) = delete;
    ~Use();

    // False after the driver has shut down at exit, taking everything with it.
    [[nodiscard]] bool is_alive() const { return is_alive_; }

   private:
    bool is_alive_ = false;
    bool is_pushed_ = false;
  };

  explicit Context(CUdevice device);
  Context(const Context&) = delete;
  Context& operator=(const Context&) = delete;
  ~Context();

  [[nodiscard]] CUcontext raw() const { return context_; }
  [[nodiscard]] CUdevice device() const { return device_; }
  // That of calls with no queue.
  [[nodiscard]] CUstream stream() const { return lane_.stream; }
  void write(isobit_binding target, std::span<const std::byte> source) const;
  void read(isobit_binding source, std::span<std::byte> target) const;

  // All below need a Use.
  CUfunction function(const gpu::Module& module, const std::string& kernel);
  // Is freed with its last owner, which must not outlive the context.
  std::shared_ptr<isobit_plugin_memory> allocate_kept(uint64_t bytes);

  // Calls enqueue(lane), and waits for what it added, also if it throws.
  template <class Enqueue>
  void run(Enqueue enqueue) {
    try {
      const std::lock_guard lock(lane_mutex_);
      enqueue(lane_);
    } catch (...) {
      wait();
      throw;
    }
    wait();
  }

 private:
  void wait() const;

  CUdevice device_;
  CUcontext context_ = nullptr;
  Lane lane_;
  std::mutex lane_mutex_;
  std::map<gpu::Module, CUmodule> modules_;
  std::mutex modules_mutex_;
};

// An object of the driver's, which must not outlive its context.
template <class Raw>
class Owned {
 public:
  Owned(const Context& context, CUresult (*destroy)(Raw)) : context_(context), destroy_(destroy) {}
  Owned(const Owned&) = delete;
  Owned& operator=(const Owned&) = delete;
  ~Owned() {
    if (raw_ == nullptr) return;
    const Context::Use use(context_);
    if (use.is_alive()) destroy_(raw_);
  }

  [[nodiscard]] Raw get() const { return raw_; }
  // For the call that makes it.
  Raw* place() { return &raw_; }

 private:
  const Context& context_;
  CUresult (*destroy_)(Raw);
  Raw raw_ = nullptr;
};

}  // namespace isobit::cuda
