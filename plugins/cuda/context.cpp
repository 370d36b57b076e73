#include "plugins/cuda/context.hpp"

#include "plugins/gpu/embedded.hpp"

namespace isobit::cuda {

void* VendorScratch::get() {
  const std::lock_guard lock(mutex_);
  if (!memory_) memory_ = context_.allocate_kept(bytes);
  return memory_.get();
}

void allow_shared_bytes(CUfunction function, int bytes) {
  check(
      driver().cuFuncSetAttribute(function, CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES, bytes),
      "give a kernel its shared memory");
}

void launch_kernel(const Lane& lane, CUfunction function, Grid grid, void** arguments) {
  CUlaunchAttribute overlap{.id = CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_STREAM_SERIALIZATION};
  overlap.value.programmaticStreamSerializationAllowed = 1;
  const CUlaunchConfig config{.gridDimX = static_cast<unsigned>(grid.groups),
                              .gridDimY = 1,
                              .gridDimZ = 1,
                              .blockDimX = static_cast<unsigned>(grid.threads),
                              .blockDimY = 1,
                              .blockDimZ = 1,
                              .sharedMemBytes = static_cast<unsigned>(grid.shared_bytes),
                              .hStream = lane.stream,
                              .attrs = &overlap,
                              .numAttrs = grid.overlaps ? 1U : 0U};
  check(driver().cuLaunchKernelEx(&config, function, arguments, nullptr), "launch a kernel");
}

Context::Use::Use(const Context& context) {
  CUcontext current = nullptr;
  if (driver().cuCtxGetCurrent(&current) != CUDA_SUCCESS) return;
  is_pushed_ =
      current != context.context_ && driver().cuCtxPushCurrent(context.context_) == CUDA_SUCCESS;
  is_alive_ = is_pushed_ || current == context.context_;
}

Context::Use::~Use() {
  CUcontext popped = nullptr;
  if (is_pushed_) driver().cuCtxPopCurrent(&popped);
}

Context::Context(CUdevice device)
    : device_(device), lane_{nullptr, std::make_shared<VendorScratch>(*this)} {
  check(driver().cuDevicePrimaryCtxRetain(&context_, device), "create a context");
  const Use use(*this);
  const CUresult result = driver().cuStreamCreate(&lane_.stream, CU_STREAM_NON_BLOCKING);
  if (result != CUDA_SUCCESS) driver().cuDevicePrimaryCtxRelease(device_);
  check(result, "create a stream");
}

Context::~Context() {
  lane_.scratch.reset();
  {
    const Use use(*this);
    if (!use.is_alive()) return;
    for (const auto& [name, module] : modules_) driver().cuModuleUnload(module);
    driver().cuStreamDestroy(lane_.stream);
  }
  driver().cuDevicePrimaryCtxRelease(device_);
}

CUfunction Context::function(const gpu::Module& module, const std::string& kernel) {
  const std::lock_guard lock(modules_mutex_);
  if (!modules_.contains(module)) {
    CUmodule loaded = nullptr;
    check(driver().cuModuleLoadData(&loaded, gpu::embedded_file(module.name()).data()),
          "load the kernels " + module.name());
    modules_[module] = loaded;
  }
  CUfunction found = nullptr;
  check(driver().cuModuleGetFunction(&found, modules_[module], kernel.c_str()),
        "find the kernel " + kernel);
  return found;
}

std::shared_ptr<isobit_plugin_memory> Context::allocate_kept(uint64_t bytes) {
  CUdeviceptr address = 0;
  check(driver().cuMemAlloc(&address, bytes),
        "allocate " + std::to_string(bytes) + " bytes for a constant input or for cuBLAS");
  // NOLINTNEXTLINE(performance-no-int-to-ptr)
  return {reinterpret_cast<isobit_plugin_memory*>(address), [this, address](isobit_plugin_memory*) {
            const Use use(*this);
            if (use.is_alive()) driver().cuMemFree(address);
          }};
}

void Context::wait() const { check(driver().cuStreamSynchronize(stream()), "finish the work"); }

void Context::write(isobit_binding target, std::span<const std::byte> source) const {
  const Use use(*this);
  check(driver().cuMemcpyHtoDAsync(address_of(target), source.data(), source.size(), stream()),
        "copy to the GPU");
  wait();
}

void Context::read(isobit_binding source, std::span<std::byte> target) const {
  const Use use(*this);
  check(driver().cuMemcpyDtoHAsync(target.data(), address_of(source), target.size(), stream()),
        "copy from the GPU");
  wait();
}

}  // namespace isobit::cuda
