// The plugin `rtl`: an accelerator in SystemVerilog, simulated cycle by cycle.
#include <cstdlib>
#include <isobit/extensions/cycles.hpp>
#include <isobit/extensions/graphs.hpp>
#include <variant>

#include "fusion.hpp"
#include "model.hpp"
#include "tiler.hpp"

namespace rtl {
namespace {

namespace plugin = isobit::plugin;

// It moves bits within main memory, so it never reaches the chip.
struct CopyKernel final : plugin::Kernel {
  explicit CopyKernel(const plugin::Request& request)
      : dtype(request.output().dtype), from(request.inputs()[0]), to(request.output()) {
    request.refuse_attributes_but({});
  }

  void launch(const isobit_arguments& arguments) const override {
    copy(arguments.inputs[0], arguments.outputs[0]);
  }

  void copy(isobit_binding input, isobit_binding output) const {
    const Elements source(input, dtype);
    const Elements target(output, dtype);
    for (int64_t index = 0; index < to.count(); ++index) {
      Word element;
      source.load(from.offset(index), element.data());
      target.store(to.offset(index), element.data());
    }
    target.clear_spare_nibble(to.count());
  }

  isobit::Dtype dtype;
  Axes from;
  Axes to;
};

struct JobKernel final : plugin::Kernel {
  JobKernel(Tiler& tiler, const plugin::Request& request) : tiler(tiler), job(read_job(request)) {}

  void launch(const isobit_arguments& arguments) const override {
    tiler.run(job, Places(job, arguments));
  }

  Tiler& tiler;
  Job job;
};

class FusedGraph final : public plugin::SynchronousGraph {
 public:
  FusedGraph(Tiler& tiler, std::span<const plugin::Launch> launches) : tiler_(tiler) {
    for (size_t index = 0; index < launches.size(); ++index) {
      const isobit_arguments& arguments = launches[index].arguments;
      if (const auto* copy = dynamic_cast<const CopyKernel*>(launches[index].kernel)) {
        steps_.emplace_back(PlacedCopy{copy, arguments.inputs[0], arguments.outputs[0]});
        continue;
      }
      const Job& job = static_cast<const JobKernel*>(launches[index].kernel)->job;
      const PlacedJob placed{job, Places(job, arguments)};
      const bool is_last_reader = index > 0 && launches[index - 1].last_readers[0] == index;
      const auto* before = is_last_reader ? std::get_if<PlacedJob>(&steps_.back()) : nullptr;
      if (const auto fused = before != nullptr ? fuse(*before, placed) : std::nullopt) {
        steps_.back() = *fused;
      } else {
        steps_.emplace_back(placed);
      }
    }
  }

  void launch() const override {
    for (const auto& step : steps_) {
      if (const auto* placed = std::get_if<PlacedJob>(&step)) {
        tiler_.run(placed->job, placed->places);
      } else {
        const auto& [kernel, input, output] = std::get<PlacedCopy>(step);
        kernel->copy(input, output);
      }
    }
  }

 private:
  struct PlacedCopy {
    const CopyKernel* kernel;
    isobit_binding input;
    isobit_binding output;
  };

  Tiler& tiler_;
  std::vector<std::variant<PlacedJob, PlacedCopy>> steps_;
};

class Device final : public plugin::Device,
                     public plugin::SynchronousGraphs,
                     public plugin::Cycles {
 public:
  explicit Device(const Options& options) : tiler_(options) {}

  isobit_plugin_memory* allocate(uint64_t bytes) override {
    void* const memory = std::malloc(bytes);
    if (memory == nullptr) {
      throw isobit::Error(ISOBIT_OUT_OF_MEMORY,
                          "cannot allocate " + std::to_string(bytes) + " bytes: out of memory");
    }
    return static_cast<isobit_plugin_memory*>(memory);
  }
  void release(isobit_plugin_memory* memory) noexcept override { std::free(memory); }
  void write(isobit_binding target, std::span<const std::byte> source) override {
    std::memcpy(address_of(target), source.data(), source.size());
  }
  void read(isobit_binding source, std::span<std::byte> target) override {
    std::memcpy(target.data(), address_of(source), target.size());
  }

  std::unique_ptr<plugin::Kernel> prepare(const plugin::Request& request) override {
    if (request.op() == "copy") return std::make_unique<CopyKernel>(request);
    return std::make_unique<JobKernel>(tiler_, request);
  }
  std::unique_ptr<plugin::SynchronousGraph> create_graph(
      std::span<const plugin::Launch> launches) override {
    return std::make_unique<FusedGraph>(tiler_, launches);
  }
  uint64_t count_cycles() override { return tiler_.cycles(); }

 private:
  Tiler tiler_;
};

struct Backend {
  static constexpr const char* name = "rtl";
  static constexpr const char* version = RTL_VERSION;

  static std::vector<plugin::DeviceInfo> describe() {
    return {{.name = "Simulated accelerator",
             .vendor = "isobit",
             .type = "accelerator",
             .driver = std::string("Verilator ") + Verilated::productVersion(),
             .flags = ISOBIT_DEVICE_STRIDED}};
  }

  static std::unique_ptr<plugin::Device> open(const isobit_host& /*host*/, uint32_t /*index*/,
                                              const isobit::Options& options) {
    return std::make_unique<Device>(read_options(options));
  }
};

}  // namespace
}  // namespace rtl

const isobit_plugin* isobit_plugin_entry(const isobit_host* host) {
  using namespace isobit::plugin;
  return table<rtl::Backend, SynchronousGraphs, Cycles>(host);
}
