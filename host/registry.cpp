#include "host/registry.hpp"

#include <dlfcn.h>

#include <algorithm>
#include <atomic>
#include <cstdlib>
#include <list>
#include <sstream>

#include "host/errors.hpp"

namespace isobit::host {
namespace {

namespace fs = std::filesystem;

std::string file_name_for(std::string_view plugin) { return fmt::format("isobit_{}.so", plugin); }

fs::path find_installed_folder() {
  Dl_info library{};
  if (dladdr(reinterpret_cast<void*>(&find_installed_folder), &library) == 0) return {};
  std::error_code failure;
  const fs::path file = fs::canonical(library.dli_fname, failure);
  return failure ? fs::path() : file.parent_path() / "isobit";
}

// Every member function needs the loading mutex.
class Registry {
 public:
  std::atomic<bool> searching = true;

  const Plugin& load(const fs::path& given, bool searched) {
    std::error_code failure;
    const fs::path path = fs::canonical(given, failure);
    if (failure) {
      std::error_code ignored;
      if (!fs::is_symlink(given, ignored)) invalid("{}", failure.message());
      invalid("a dangling link to {}", fs::read_symlink(given, ignored).string());
    }
    for (const Plugin& plugin : plugins_) {
      if (plugin.info().path == path) return plugin;
    }
    const isobit_plugin table = load_table(path);
    // Whichever way the search is started, a name must lead to the same file.
    if (searched && given.filename() != file_name_for(table.name)) load_named(table.name);
    if (const Plugin* earlier = loaded(table.name)) {
      if (earlier->info().path == path) return *earlier;
      invalid("a plugin named '{}' is already loaded from {}", table.name, earlier->info().path);
    }
    std::list<Plugin> fresh;
    fresh.emplace_back(path, table);
    const std::lock_guard lock(state_mutex());
    plugins_.splice(plugins_.end(), fresh);
    return plugins_.back();
  }

  const Plugin& find(std::string_view name) {
    load_named(name);
    if (loaded(name) == nullptr) load_all();
    if (const Plugin* plugin = loaded(name)) return *plugin;
    for (const RejectedFile& file : rejected_) {
      if (fs::path(file.path).filename() == file_name_for(name)) {
        invalid("device '{}' is not available: {}: {}", name, file.path, file.reason);
      }
    }
    std::vector<std::string> names;
    for (const Plugin& plugin : plugins_) names.emplace_back(plugin.info().name);
    invalid("{}", unknown_name("device", name, names));
  }

  Listing list() {
    load_all();
    Listing listing;
    for (const Plugin& plugin : plugins_) listing.plugins.push_back(&plugin);
    for (const RejectedFile& file : rejected_) listing.rejected.push_back(&file);
    return listing;
  }

  std::vector<fs::path> find_files() {
    std::vector<fs::path> found;
    for (const fs::path& folder : folders()) {
      std::vector<fs::path> files;
      std::error_code failure;
      for (fs::directory_iterator entry(folder, failure); !failure && entry != end(entry);
           entry.increment(failure)) {
        files.push_back(entry->path());
      }
      if (failure) reject(folder, "the folder cannot be read: " + failure.message());
      std::ranges::sort(files);
      for (const fs::path& file : files) {
        if (file.extension() == ".so") {
          found.push_back(file);
        } else if (!fs::is_directory(file, failure)) {
          reject(file, "its name does not end in .so");
        }
      }
    }
    return found;
  }

 private:
  [[nodiscard]] const Plugin* loaded(std::string_view name) const {
    const auto found = std::ranges::find(
        plugins_, name, [](const Plugin& plugin) { return std::string_view(plugin.info().name); });
    return found == plugins_.end() ? nullptr : &*found;
  }

  [[nodiscard]] std::vector<fs::path> folders() const {
    std::vector<fs::path> result;
    if (!searching) return result;
    const char* variable = secure_getenv("ISOBIT_PLUGIN_PATH");
    std::istringstream entries(variable == nullptr ? "" : variable);
    // Unlike in PATH, an empty entry does not stand for the working directory.
    for (std::string entry; std::getline(entries, entry, ':');) {
      std::error_code ignored;
      if (!entry.empty()) result.push_back(fs::absolute(entry, ignored));
    }
    if (!installed_folder_.empty()) result.push_back(installed_folder_);
    return result;
  }

  void reject(const fs::path& path, const std::string& reason) {
    const std::lock_guard lock(state_mutex());
    if (std::ranges::find(rejected_, path.string(), &RejectedFile::path) == rejected_.end()) {
      rejected_.push_back({path.string(), reason});
    }
  }

  void try_file(const fs::path& path) {
    if (std::ranges::find(in_progress_, path) != in_progress_.end()) return;
    in_progress_.push_back(path);
    try {
      load(path, true);
    } catch (const std::exception& error) {
      reject(path, error.what());
    }
    in_progress_.pop_back();
  }

  void load_named(std::string_view name) {
    for (const fs::path& folder : folders()) {
      const fs::path path = folder / file_name_for(name);
      std::error_code ignored;
      if (loaded(name) == nullptr && fs::exists(fs::symlink_status(path, ignored))) try_file(path);
    }
  }

  void load_all() {
    for (const fs::path& file : find_files()) try_file(file);
  }

  fs::path installed_folder_ = find_installed_folder();
  std::list<Plugin> plugins_;
  std::list<RejectedFile> rejected_;
  std::vector<fs::path> in_progress_;
};

Registry& registry() {
  static auto* const instance = new Registry;
  return *instance;
}

// The library's own path may be relative, so it is resolved before the application can change
// directory.
[[gnu::constructor]] void start_registry() { registry(); }

}  // namespace

void set_search(bool enabled) { registry().searching = enabled; }

const Plugin& load_plugin(const fs::path& path) {
  const std::lock_guard lock(loading_mutex());
  return in_context(path.native(), [&]() -> const Plugin& { return registry().load(path, false); });
}

const Plugin& find_plugin(std::string_view name) {
  const std::lock_guard lock(loading_mutex());
  return registry().find(name);
}

Listing list_plugins() {
  const std::lock_guard lock(loading_mutex());
  return registry().list();
}

std::vector<fs::path> list_plugin_files() {
  const std::lock_guard lock(loading_mutex());
  return registry().find_files();
}

}  // namespace isobit::host
