// The CBLAS plugin: fast mode on whichever BLAS the option `library` names.
#include "plugins/cblas/kernels.hpp"
#include "plugins/common/options.hpp"
#include "plugins/cpu/isa.hpp"
#include "plugins/cpu/memory.hpp"

namespace isobit::cblas {
namespace {

class Device final : public cpu::MemoryDevice {
 public:
  Device(const isobit_host& host, Library& library) : host_(host), library_(library) {}

  KernelPointer prepare(const plugin::Request& request) override {
    const isobit_request& raw = request.raw();
    const Context context{&host_, kernels_, raw.threads, static_cast<int64_t>(raw.chunk)};
    const plugin::Problem problem = plugin::read_problem(request);
    // Tensors get on and off a device through these two, in exact mode, whatever the op's mode is.
    if (request.op() == "copy" || request.op() == "cast") {
      return cpu::prepare_exact(context, std::get<plugin::Elementwise>(problem));
    }
    if (raw.mode != ISOBIT_FAST) {
      throw Error(ISOBIT_UNSUPPORTED, "a BLAS does not round correctly; ask for fast mode");
    }
    return std::visit([&](const auto& kind) { return cblas::prepare(library_, context, kind); },
                      problem);
  }

 private:
  const isobit_host& host_;
  Library& library_;
  cpu::Kernels kernels_ = cpu::kernels_for(cpu::best_isa());
};

struct Backend {
  static constexpr const char* name = "cblas";
  static constexpr const char* version = ISOBIT_VERSION;

  // Devices are described before any option is known, so this one is there even with no BLAS.
  static std::vector<plugin::DeviceInfo> describe() {
    return {{.name = "CBLAS, fast mode only",
             .vendor = "any",
             .type = "cpu",
             .driver = "named by the option library=PATH",
             .flags = ISOBIT_DEVICE_STRIDED}};
  }

  static std::unique_ptr<plugin::Device> open(const isobit_host& host, uint32_t,
                                              const Options& options) {
    plugin::refuse_options_but(options, {"library"});
    const auto file = options.find("library");
    if (file == options.end()) {
      throw Error(ISOBIT_UNSUPPORTED,
                  "no BLAS is named; give the option library=PATH, such as "
                  "library=libopenblas.so.0");
    }
    Library& library = Library::load(file->second);
    host.log(ISOBIT_LOG_INFO, ("cblas: " + file->second + " is " + library.version()).c_str());
    return std::make_unique<Device>(host, library);
  }
};

}  // namespace
}  // namespace isobit::cblas

const isobit_plugin* isobit_plugin_entry(const isobit_host* host) {
  return isobit::plugin::table<isobit::cblas::Backend, isobit::plugin::Native>(host);
}
