#include <link.h>

#include <filesystem>
#include <isobit/cpp/loader.hpp>

#include "conformance/checks/monitor.hpp"
#include "conformance/running/worker.hpp"

namespace isobit::conformance {
namespace {

PluginFacts facts_of(const isobit_plugin_info& plugin) {
  return {plugin.name, plugin.version, plugin.path, plugin.device_count, plugin.no_device_reason};
}

// With their links followed, as the real names carry the versions.
std::vector<std::string> loaded_libraries() {
  std::vector<std::string> paths;
  dl_iterate_phdr(
      [](dl_phdr_info* library, size_t, void* context) {
        std::error_code failure;
        const std::filesystem::path path = std::filesystem::canonical(library->dlpi_name, failure);
        if (!failure) static_cast<std::vector<std::string>*>(context)->push_back(path);
        return 0;
      },
      &paths);
  return paths;
}

class LocalWorker final : public Worker {
 public:
  PluginFacts load(const std::string& path) override { return facts_of(load_plugin(path)); }

  Options refusals(const Target& target) override {
    for (const std::string& file : target.plugin_files) load_plugin(file);
    Options found;
    for (const auto& option : target.options) {
      try {
        isobit::open(target.id, {option});
      } catch (const Error& error) {
        if (error.status() == ISOBIT_INVALID_ARGUMENT) found[option.first] = error.what();
      }
    }
    return found;
  }

  DeviceFacts open(const Target& target) override {
    for (const std::string& file : target.plugin_files) load_plugin(file);
    const Device& device = monitor_.emplace(target.id, target.options).device();
    const isobit_device_info& info = device.info();
    return {device.id(), info.name,   info.vendor,
            info.type,   info.driver, facts_of(monitor_->plugin())};
  }

  Outcome check(const Assignment& assignment, const Oracle& oracle) override {
    if (cases_.empty()) cases_ = list_cases(assignment.level, assignment.seed);
    return check_case(monitor_.value(), cases_.at(assignment.index), assignment.seed,
                      assignment.ulp_limit, oracle);
  }

  std::vector<std::string> finish() override {
    std::vector<std::string> libraries = loaded_libraries();
    monitor_.reset();
    return libraries;
  }

 private:
  std::optional<Monitor> monitor_;
  std::vector<Case> cases_;
};

}  // namespace

std::unique_ptr<Worker> start_local_worker() { return std::make_unique<LocalWorker>(); }

}  // namespace isobit::conformance
