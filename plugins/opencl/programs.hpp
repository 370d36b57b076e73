// The shared kernels, built for one device as they are first needed, or read from the cache.
#pragma once

#include <map>
#include <mutex>

#include "plugins/gpu/plan.hpp"
#include "plugins/opencl/api.hpp"

namespace isobit::opencl {

class Programs {
 public:
  Programs(const isobit_host& host, cl_context context, cl_device_id device,
           const gpu::Limits& limits);

  // A failed build throws with the compiler's log.
  cl_program get(const gpu::Module& module, gpu::Build build);

 private:
  [[nodiscard]] ProgramHandle make(const gpu::Module& module, gpu::Build build) const;
  [[nodiscard]] ProgramHandle compile(const std::string& name, std::string_view source,
                                      const std::string& flags) const;
  // NULL if the driver refuses it.
  [[nodiscard]] ProgramHandle restore(std::string_view binary, const std::string& flags) const;

  const isobit_host& host_;
  cl_context context_;
  cl_device_id device_;
  std::string flags_;
  std::string identity_;  // Of the device and its driver.
  std::mutex mutex_;
  std::map<std::pair<gpu::Module, gpu::Build>, ProgramHandle> built_;
};

}  // namespace isobit::opencl
