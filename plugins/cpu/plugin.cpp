// The CPU plugin: one device, whose memory is the process's own.
#include <oneapi/dnnl/dnnl.h>

#include <fstream>

#include "plugins/common/options.hpp"
#include "plugins/cpu/context.hpp"
#include "plugins/cpu/fourier.hpp"
#include "plugins/cpu/isa.hpp"
#include "plugins/cpu/memory.hpp"

namespace isobit::cpu {
namespace {

class Device final : public MemoryDevice {
 public:
  Device(const isobit_host& host, const Kernels& kernels) : host_(host), kernels_(kernels) {}

  KernelPointer prepare(const plugin::Request& request) override {
    const isobit_request& raw = request.raw();
    const Context context{&host_, kernels_, raw.threads, static_cast<int64_t>(raw.chunk)};
    if (const auto fourier = plugin::read_fourier(request))
      return prepare_fourier(context, *fourier, fourier_cache_);
    const plugin::Problem problem = plugin::read_problem(request);
    const auto* product = std::get_if<plugin::Product>(&problem);
    if (raw.mode == ISOBIT_FAST && product != nullptr) return prepare_fast(context, *product);
    return prepare_exact(context, problem);
  }

 private:
  const isobit_host& host_;
  Kernels kernels_;
  plugin::FourierCache fourier_cache_;
};

std::string processor_field(std::string_view key, const char* fallback) {
  std::ifstream description("/proc/cpuinfo");
  for (std::string line; std::getline(description, line) && !line.empty();) {
    const size_t separator = line.find(": ");
    if (line.starts_with(key) && separator != std::string::npos) return line.substr(separator + 2);
  }
  return fallback;
}

struct Backend {
  static constexpr const char* name = "cpu";
  static constexpr const char* version = ISOBIT_VERSION;

  static std::vector<plugin::DeviceInfo> describe() {
    const dnnl_version_t& dnnl = *dnnl_version();
    return {{.name = processor_field("model name", "CPU"),
             .vendor = processor_field("vendor_id", "unknown"),
             .type = "cpu",
             .driver = std::string(best_isa()) + ", oneDNN " + std::to_string(dnnl.major) + "." +
                       std::to_string(dnnl.minor) + "." + std::to_string(dnnl.patch),
             .flags = ISOBIT_DEVICE_STRIDED | ISOBIT_DEVICE_SURVIVES_FORK}};
  }

  static std::unique_ptr<plugin::Device> open(const isobit_host& host, uint32_t,
                                              const Options& options) {
    plugin::refuse_options_but(options, {"isa"});
    const auto isa = options.find("isa");
    return std::make_unique<Device>(host,
                                    kernels_for(isa == options.end() ? best_isa() : isa->second));
  }
};

}  // namespace
}  // namespace isobit::cpu

const isobit_plugin* isobit_plugin_entry(const isobit_host* host) {
  return isobit::plugin::table<isobit::cpu::Backend>(host);
}
