// A device that has no vendor library, and runs the shared plans alone.
#pragma once

#include "plugins/gpu/plan.hpp"

namespace isobit::gpu {

class PlannedDevice : public plugin::Device {
 public:
  // `builds` are those of limits.builds() that the backend has.
  PlannedDevice(const isobit_host& host, const Limits& limits, std::vector<Build> builds)
      : host_(host), limits_(limits), builds_(std::move(builds)) {}

  std::unique_ptr<plugin::Kernel> prepare(const plugin::Request& request) final {
    const plugin::Problem problem = plugin::read_problem(request);
    for (const Build build : builds_) {
      Plan plan = make_plan(problem, limits_.with(build), request.raw().mode,
                            static_cast<int64_t>(request.raw().chunk));
      if (plan.local_bytes(build) <= limits_.local_bytes) {
        if (std::unique_ptr<plugin::Kernel> kernel = load(std::move(plan), build)) return kernel;
      }
      host_.log(ISOBIT_LOG_INFO,
                ("the kernels " + build.name() + " do not fit the device").c_str());
    }
    throw Error(ISOBIT_UNSUPPORTED, "no build of the kernels fits the device's groups and its " +
                                        std::to_string(limits_.local_bytes) +
                                        " bytes of local memory");
  }

 private:
  // NULL if the driver finds that a kernel, once compiled, cannot run in groups of that size.
  virtual std::unique_ptr<plugin::Kernel> load(Plan plan, Build build) = 0;

  const isobit_host& host_;
  Limits limits_;
  std::vector<Build> builds_;
};

}  // namespace isobit::gpu
