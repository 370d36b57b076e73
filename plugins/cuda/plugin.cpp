// The CUDA plugin: a device for each NVIDIA GPU.
#include <bit>
#include <isobit/extensions/native.hpp>
#include <isobit/extensions/recovery.hpp>

#include "plugins/common/options.hpp"
#include "plugins/cuda/kernels.hpp"
#include "plugins/cuda/residue_product.hpp"
#include "plugins/cuda/routine.hpp"
#include "plugins/cuda/stream.hpp"
#include "plugins/gpu/plan_accumulation.hpp"
#include "plugins/gpu/plan_fourier.hpp"
#include "plugins/gpu/plan_sparse.hpp"

namespace isobit::cuda {

Resources::~Resources() {
  const Context::Use use(context_);
  cublas_.reset();
  cudnn_.reset();
}

namespace {

class Device final : public plugin::Device,
                     public plugin::Queues,
                     public plugin::Native,
                     public plugin::Routines,
                     public plugin::Recovery {
 public:
  Device(const isobit_host& host, int index, CUdevice device, const gpu::Limits& limits)
      : resources_(host, device, limits),
        native_{.size = sizeof native_,
                .flags = ISOBIT_NATIVE_ADDRESSES,
                .api = "cuda",
                .context = resources_.context().raw(),
                .device = std::bit_cast<void*>(intptr_t{device}),
                .dlpack_type = 2,
                .dlpack_id = index} {}

  isobit_plugin_memory* allocate(uint64_t bytes) override {
    const Context::Use use(resources_.context());
    CUdeviceptr address = 0;
    check(driver().cuMemAlloc(&address, bytes), "allocate " + std::to_string(bytes) + " bytes");
    return reinterpret_cast<isobit_plugin_memory*>(address);  // NOLINT(performance-no-int-to-ptr)
  }

  void release(isobit_plugin_memory* memory) noexcept override {
    const Context::Use use(resources_.context());
    driver().cuMemFree(address_of({memory, 0}));
  }

  void write(isobit_binding target, std::span<const std::byte> source) override {
    resources_.context().write(target, source);
  }

  void read(isobit_binding source, std::span<std::byte> target) override {
    resources_.context().read(source, target);
  }

  std::unique_ptr<plugin::Kernel> prepare(const plugin::Request& request) override {
    if (const auto fourier = plugin::read_fourier(request)) return prepare_fourier(*fourier);
    if (const auto sparse = plugin::read_sparse(request)) {
      gpu::Plan plan = gpu::plan_sparse(*this, request, *sparse, resources_.limits());
      const Context::Use use(resources_.context());
      return load_plan(resources_, std::move(plan));
    }
    if (const auto passes = gpu::read_accumulation(request, resources_.limits())) {
      const Context::Use use(resources_.context());
      return load_plan(resources_, gpu::plan_accumulation(*passes, resources_.limits()));
    }
    const plugin::Problem problem = plugin::read_problem(request);
    const Context::Use use(resources_.context());
    const auto* product = std::get_if<plugin::Product>(&problem);
    if (request.raw().mode == ISOBIT_FAST && product != nullptr) {
      if (std::unique_ptr<Kernel> fast = prepare_fast(resources_, request, *product)) return fast;
      resources_.log(ISOBIT_LOG_INFO,
                     "this fast " + std::string(request.op()) + " runs the exact kernel");
      return prepare_exact(resources_, problem, 0);
    }
    return prepare_exact(resources_, problem, static_cast<int64_t>(request.raw().chunk),
                         request.raw().constants);
  }

  std::unique_ptr<plugin::Queue> create_queue() override {
    return std::make_unique<Stream>(resources_.context(), std::nullopt);
  }

  std::unique_ptr<plugin::Pinned> allocate_pinned(uint64_t bytes) override {
    return cuda::allocate_pinned(resources_.context(), bytes);
  }

  [[nodiscard]] const isobit_native_info& native_info() const noexcept override { return native_; }

  // The kernels count on memory that starts at a multiple of 256, as every allocation does.
  isobit_binding wrap_memory(void* handle, uint64_t bytes) override {
    const Context::Use use(resources_.context());
    const auto first = reinterpret_cast<CUdeviceptr>(handle);
    for (const CUdeviceptr address : {first, first + bytes - 1}) {
      int index = -1;
      const CUresult result =
          driver().cuPointerGetAttribute(&index, CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL, address);
      if (result != CUDA_ERROR_INVALID_VALUE) check(result, "look at the pointer");
      if (index == native_.dlpack_id) continue;
      throw Error(ISOBIT_INVALID_ARGUMENT, "byte " + std::to_string(address - first) +
                                               " from the pointer is not in this GPU's memory");
    }
    return {std::bit_cast<isobit_plugin_memory*>(first - first % 256), first % 256};
  }

  std::unique_ptr<plugin::Queue> wrap_queue(void* handle) override {
    return std::make_unique<Stream>(resources_.context(), static_cast<CUstream>(handle));
  }

  std::unique_ptr<plugin::Routine> build_routine(const isobit_source& source) override {
    const std::string_view language = source.language;
    if (language != "cuda" && language != "ptx") refuse_language(source, "cuda or ptx");
    return cuda::build_routine(resources_.context(), source);
  }

  // A fault stays with the primary context, and resetting that would destroy the application's own
  // memory and streams too.
  void recover() override {
    const Context::Use use(resources_.context());
    check(driver().cuStreamSynchronize(resources_.context().stream()), "reset the device");
  }

 private:
  std::unique_ptr<Kernel> prepare_fourier(const plugin::Fourier& problem) {
    const gpu::DeviceTables tables(*this, fourier_cache_, problem.shape);
    const Context::Use use(resources_.context());
    return load_plan(resources_, gpu::plan_fourier(problem, tables, resources_.limits()));
  }

  Resources resources_;
  isobit_native_info native_;
  plugin::FourierCache fourier_cache_;
};

CUdevice device_at(int index) {
  CUdevice device = 0;
  check(driver().cuDeviceGet(&device, index), "find the GPU");
  return device;
}

// From what a compute unit does in a cycle, at about 1.7 GHz.
gpu::Speeds speeds_of(CUdevice device, int64_t units) {
  const double cycles = 1700 * static_cast<double>(units);
  const int slowdown =
      device_attribute(device, CU_DEVICE_ATTRIBUTE_SINGLE_TO_DOUBLE_PRECISION_PERF_RATIO);
  const bool is_hopper =
      device_attribute(device, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR) == 9;
  if (is_hopper && slowdown <= 4) return {12 * cycles, 64 * cycles, 128 * cycles, 3000 * cycles};
  return {5 * cycles, 128 * cycles / slowdown, 0, 700 * cycles};
}

std::string version_text(int version) {
  return std::to_string(version / 1000) + "." + std::to_string(version % 1000 / 10);
}

struct Backend {
  static constexpr const char* name = "cuda";
  static constexpr const char* version = ISOBIT_VERSION;

  static std::vector<plugin::DeviceInfo> describe() {
    check(driver().cuInit(0), "start the NVIDIA driver");
    int supported = 0;
    check(driver().cuDriverGetVersion(&supported), "query the NVIDIA driver");
    if (supported / 1000 < CUDA_VERSION / 1000) {
      throw Error(ISOBIT_UNSUPPORTED, "the NVIDIA driver serves CUDA " + version_text(supported) +
                                          ", but the kernels were built with " +
                                          version_text(CUDA_VERSION));
    }
    int count = 0;
    check(driver().cuDeviceGetCount(&count), "count the GPUs");
    std::vector<plugin::DeviceInfo> devices;
    for (int index = 0; index < count; ++index) {
      std::array<char, 256> model{};
      check(driver().cuDeviceGetName(model.data(), model.size(), device_at(index)),
            "query the GPU");
      devices.push_back({model.data(), "NVIDIA", "gpu", "CUDA " + version_text(supported),
                         ISOBIT_DEVICE_STRIDED});
    }
    return devices;
  }

  static std::unique_ptr<plugin::Device> open(const isobit_host& host, uint32_t index,
                                              const Options& options) {
    plugin::refuse_options_but(options, {"workspace_limit", "grid_limit", "route", "byte_sums"});
    const CUdevice device = device_at(static_cast<int>(index));
    size_t memory = 0;
    check(driver().cuDeviceTotalMem(&memory, device), "query the GPU");
    gpu::Limits limits{
        .byte_sums = has_residue_product(device),
        .ring_tiles = has_residue_product(device),
        .groups_meet = true,
        .compute_units = device_attribute(device, CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT)};
    limits.speeds = speeds_of(device, limits.compute_units);
    limits.fit_memory(memory, memory);
    limits.apply(options);
    return std::make_unique<Device>(host, static_cast<int>(index), device, limits);
  }
};

}  // namespace
}  // namespace isobit::cuda

const isobit_plugin* isobit_plugin_entry(const isobit_host* host) {
  using namespace isobit::plugin;
  return table<isobit::cuda::Backend, Queues, Graphs, Native, Routines, Recovery>(host);
}
