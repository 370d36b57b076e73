#include "conformance/running/subjects.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

#include <filesystem>
#include <fstream>
#include <isobit/cpp/loader.hpp>
#include <isobit/cpp/tensor.hpp>
#include <sstream>

namespace isobit::conformance {
namespace {

constexpr std::string_view file_prefix = "isobit_";

std::string digest_of_file(const std::string& path) {
  std::ostringstream contents;
  if (!(contents << std::ifstream(path, std::ios::binary).rdbuf())) return "";
  return digest_text(XXH3_64bits(contents.view().data(), contents.view().size()));
}

// The plugin that a file is named for; empty if there is none.
std::string name_in(const std::string& path) {
  const std::string stem = std::filesystem::path(path).stem();
  return stem.starts_with(file_prefix) ? stem.substr(file_prefix.size()) : "";
}

std::string plugin_of(const std::string& id) { return id.substr(0, id.find(':')); }

class Finder {
 public:
  explicit Finder(const Setup& setup) : setup_(setup) {}

  Subjects find() {
    for (const std::string& file : setup_.plugin_files) load(file);
    if (setup_.plugin_files.empty() && setup_.device_ids.empty()) search();
    for (const Target& target : targets()) open(target);
    for (const auto& [key, reasons] : refusals_) {
      if (reasons.size() == asked_)
        throw Error(ISOBIT_INVALID_ARGUMENT, fmt::format("{}", fmt::join(reasons, "\n")));
    }
    for (Subject& subject : subjects_.found)
      subject.plugin_digest = digest_of_file(subject.facts.plugin.path);
    return subjects_;
  }

 private:
  void search() {
    std::vector<std::string> files = list_plugin_files();
    // As in the host, a file that is named for its plugin wins.
    std::stable_partition(files.begin(), files.end(),
                          [](const std::string& file) { return !name_in(file).empty(); });
    for (const std::string& file : files) {
      try {
        load(file);
      } catch (const Error& error) {
        if (error.status() != ISOBIT_INVALID_ARGUMENT) throw;
        std::string_view reason = error.what();
        if (reason.starts_with(file + ": ")) reason.remove_prefix(file.size() + 2);
        subjects_.absent.push_back({file, std::string(reason)});
      }
    }
  }

  void load(const std::string& file) {
    PluginFacts plugin{.name = name_in(file), .path = file};
    if (plugin.name.empty()) plugin.name = std::filesystem::path(file).stem();
    try {
      const std::unique_ptr<Worker> worker = setup_.start_worker();
      plugin = worker->load(file);
      worker->finish();
    } catch (const WorkerLost& lost) {
      subjects_.found.push_back(
          {.facts = {.id = plugin.name + ":0", .plugin = plugin},
           .problem =
               fmt::format("loading the plugin, listing its devices or ending: {}", lost.what())});
      return;
    }
    const auto earlier = std::ranges::find(plugins_, plugin.name, &PluginFacts::name);
    if (earlier == plugins_.end()) {
      plugins_.push_back(plugin);
    } else if (earlier->path != plugin.path) {
      throw Error(ISOBIT_INVALID_ARGUMENT,
                  fmt::format("{}: a plugin named '{}' is already loaded from {}", file,
                              plugin.name, earlier->path));
    }
  }

  std::vector<Target> targets() {
    std::vector<Target> all;
    std::vector<std::string> files;
    for (const PluginFacts& plugin : plugins_) {
      files.push_back(plugin.path);
      if (!setup_.device_ids.empty()) continue;
      for (uint32_t index = 0; index < plugin.device_count; ++index)
        all.push_back({{plugin.path}, fmt::format("{}:{}", plugin.name, index), setup_.options});
      if (plugin.device_count == 0)
        subjects_.absent.push_back({plugin.name, plugin.no_device_reason});
    }
    for (const std::string& id : setup_.device_ids) {
      const auto failed_to_load = [&](const Subject& subject) {
        return subject.facts.plugin.name == plugin_of(id);
      };
      if (std::ranges::none_of(subjects_.found, failed_to_load))
        all.push_back({files, id, setup_.options});
    }
    return all;
  }

  void open(Target target) {
    Subject subject{{.id = target.id + (plugin_of(target.id) == target.id ? ":0" : "")}};
    const auto plugin = std::ranges::find(plugins_, plugin_of(target.id), &PluginFacts::name);
    if (plugin != plugins_.end()) subject.facts.plugin = *plugin;
    const std::unique_ptr<Worker> worker = setup_.start_worker();
    std::string refused;
    try {
      ++asked_;
      for (const auto& [key, reason] : worker->refusals(target)) {
        refusals_[key].push_back(reason);
        target.options.erase(key);
        refused += reason + "\n";
      }
      subject.options = target.options;
      subject.facts = worker->open(target);
      for (const std::string& library : worker->finish()) subject.libraries.insert(library);
    } catch (const WorkerLost& lost) {
      subject.problem = fmt::format("opening or closing the device: {}", lost.what());
    } catch (const Error& error) {
      // It may have failed for want of an option whose value it refused.
      const std::string causes =
          refused.starts_with(error.what()) ? error.what() : refused + error.what();
      if (!setup_.device_ids.empty() || !target.options.empty())
        throw Error(error.status(), causes);
      if (error.status() == ISOBIT_UNSUPPORTED)
        return subjects_.absent.push_back({target.id, error.what()});
      subject.problem = fmt::format("opening the device: {}", error.what());
    }
    const auto same = [&](const Subject& other) {
      return other.facts.id == subject.facts.id &&
             other.facts.plugin.path == subject.facts.plugin.path;
    };
    if (std::ranges::none_of(subjects_.found, same)) subjects_.found.push_back(subject);
  }

  const Setup& setup_;
  std::vector<PluginFacts> plugins_;
  std::map<std::string, std::vector<std::string>> refusals_;  // By option.
  size_t asked_ = 0;
  Subjects subjects_;
};

}  // namespace

Subjects find_subjects(const Setup& setup) { return Finder(setup).find(); }

}  // namespace isobit::conformance
