// The CPU plugin: one device, whose memory is the process's own.
#include <oneapi/dnnl/dnnl.h>

#include <fstream>

#include "plugins/common/options.hpp"
#include "plugins/cpu/accumulation.hpp"
#include "plugins/cpu/amx.hpp"
#include "plugins/cpu/fourier.hpp"
#include "plugins/cpu/isa.hpp"
#include "plugins/cpu/memory.hpp"
#include "plugins/cpu/product.hpp"
#include "plugins/cpu/sparse.hpp"

namespace isobit::cpu {
namespace {

class Device final : public MemoryDevice {
 public:
  Device(const isobit_host& host, const Kernels& kernels, ResidueOptions residues)
      : host_(host), kernels_(kernels), residues_(residues) {}

  KernelPointer prepare(const plugin::Request& request) override {
    const isobit_request& raw = request.raw();
    const Context context{&host_, kernels_, raw.threads, static_cast<int64_t>(raw.chunk)};
    if (const auto fourier = plugin::read_fourier(request))
      return prepare_fourier(context, *fourier, fourier_cache_);
    if (const auto sparse = plugin::read_sparse(request)) return prepare_sparse(context, *sparse);
    if (KernelPointer kernel = prepare_accumulation(context, request)) return kernel;
    const plugin::Problem problem = plugin::read_problem(request);
    const auto* product = std::get_if<plugin::Product>(&problem);
    if (product != nullptr) {
      if (raw.mode == ISOBIT_FAST) return prepare_fast(context, *product, residues_.has_amx);
      if (KernelPointer kernel = prepare_residues(context, *product, residues_, raw.constants))
        return kernel;
      if (KernelPointer kernel =
              prepare_with_kept_b(context, *product, residues_.workspace_limit, raw.constants))
        return kernel;
    }
    return prepare_exact(context, problem);
  }

 private:
  const isobit_host& host_;
  Kernels kernels_;
  ResidueOptions residues_;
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

// Asking oneDNN fixes its limit on instructions, so it is asked only where it could say yes.
bool has_amx() { return best_isa() == "avx512" && amx_is_usable(); }
std::string_view default_isa() { return has_amx() ? "amx" : best_isa(); }

struct Backend {
  static constexpr const char* name = "cpu";
  static constexpr const char* version = ISOBIT_VERSION;

  static std::vector<plugin::DeviceInfo> describe() {
    const dnnl_version_t& dnnl = *dnnl_version();
    return {{.name = processor_field("model name", "CPU"),
             .vendor = processor_field("vendor_id", "unknown"),
             .type = "cpu",
             .driver = std::string(default_isa()) + ", oneDNN " + std::to_string(dnnl.major) + "." +
                       std::to_string(dnnl.minor) + "." + std::to_string(dnnl.patch),
             .flags = ISOBIT_DEVICE_STRIDED | ISOBIT_DEVICE_SURVIVES_FORK}};
  }

  static std::unique_ptr<plugin::Device> open(const isobit_host& host, uint32_t,
                                              const Options& options) {
    plugin::refuse_options_but(options, {"isa", "route", "workspace_limit"});
    const auto text_of = [&](const std::string& key, std::string_view fallback) {
      return std::string(options.contains(key) ? options.at(key) : fallback);
    };
    const std::string isa = text_of("isa", default_isa());
    const std::string route = text_of("route", "auto");
    if (route != "auto" && route != "residues")
      throw Error(ISOBIT_INVALID_ARGUMENT,
                  "route is '" + route + "', but must be auto or residues");
    const ResidueOptions residues{.has_amx = isa == "amx",
                                  .is_forced = route == "residues",
                                  .workspace_limit = plugin::integer_option(
                                      options, "workspace_limit", 65536, int64_t{256} << 20)};
    return std::make_unique<Device>(host, kernels_for(isa, has_amx()), residues);
  }
};

}  // namespace
}  // namespace isobit::cpu

const isobit_plugin* isobit_plugin_entry(const isobit_host* host) {
  return isobit::plugin::table<isobit::cpu::Backend, isobit::plugin::Native>(host);
}
