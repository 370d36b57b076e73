// A device that has no vendor library, and runs the shared plans alone.
#pragma once

#include "plugins/gpu/plan_accumulation.hpp"
#include "plugins/gpu/plan_fourier.hpp"
#include "plugins/gpu/plan_sparse.hpp"

namespace isobit::gpu {

class PlannedDevice : public plugin::Device {
 public:
  // `builds` are those of limits.builds() that the backend has.
  PlannedDevice(const isobit_host& host, const Limits& limits, std::vector<Build> builds)
      : host_(host), limits_(limits), builds_(std::move(builds)) {}

  std::unique_ptr<plugin::Kernel> prepare(const plugin::Request& request) final {
    if (const auto fourier = plugin::read_fourier(request)) {
      const DeviceTables tables(*this, fourier_cache_, fourier->shape);
      return load_best(
          [&](const Limits& limits) { return plan_fourier(*fourier, tables, limits); });
    }
    if (const auto sparse = plugin::read_sparse(request)) {
      return load_best(
          [&](const Limits& limits) { return plan_sparse(*this, request, *sparse, limits); });
    }
    if (const auto passes = read_accumulation(request, limits_))
      return load_best([&](const Limits& limits) { return plan_accumulation(*passes, limits); });
    const plugin::Problem problem = plugin::read_problem(request);
    return load_best([&](const Limits& limits) {
      return make_plan(problem, limits, request.raw().mode,
                       static_cast<int64_t>(request.raw().chunk));
    });
  }

 private:
  template <class Planner>
  std::unique_ptr<plugin::Kernel> load_best(Planner plan_for) {
    for (const Build build : builds_) {
      Plan plan = plan_for(limits_.with(build));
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

  // NULL if the driver finds that a kernel, once compiled, cannot run in groups of that size.
  virtual std::unique_ptr<plugin::Kernel> load(Plan plan, Build build) = 0;

  const isobit_host& host_;
  Limits limits_;
  std::vector<Build> builds_;
  plugin::FourierCache fourier_cache_;
};

}  // namespace isobit::gpu
