// The `curl` program downloads, since it knows the user's proxies and certificates. So nothing here
// links a network library.
#include "hub.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cstring>
#include <fstream>
#include <isobit/cpp/pending_file.hpp>
#include <optional>

#include "model.hpp"

namespace vit {
namespace {

namespace fs = std::filesystem;

std::string variable(const char* name, const std::string& otherwise = "") {
  const char* value = std::getenv(name);
  return value == nullptr || *value == '\0' ? otherwise : value;
}

fs::path cache_home() { return variable("XDG_CACHE_HOME", variable("HOME", ".") + "/.cache"); }

bool is_hub_id(const std::string& name) {
  const auto is_allowed = [](unsigned char letter) {
    return std::isalnum(letter) != 0 || std::strchr("-_./", letter) != nullptr;
  };
  return std::ranges::count(name, '/') == 1 && std::ranges::all_of(name, is_allowed) &&
         std::isalnum(name.front()) != 0 && std::isalnum(name[name.find('/') + 1]) != 0;
}

// What Hugging Face's own libraries have downloaded. It is only ever read.
std::optional<fs::path> find_snapshot(std::string id) {
  const fs::path home = variable("HF_HOME", cache_home() / "huggingface");
  const fs::path model = fs::path(variable("HF_HUB_CACHE", home / "hub")) /
                         ("models--" + id.replace(id.find('/'), 1, "--"));
  std::string commit;
  std::ifstream(model / "refs/main") >> commit;
  fs::path snapshot = model / "snapshots" / commit;
  std::error_code unreadable;
  for (const char* file : {config_file, preprocessor_file, weights_file}) {
    if (!fs::exists(snapshot / file, unreadable)) return std::nullopt;
  }
  return snapshot;
}

class Download {
 public:
  explicit Download(const std::string& url) {
    std::array<int, 2> ends{};
    if (pipe2(ends.data(), O_CLOEXEC) != 0) refuse(std::strerror(errno));
    const char* const progress = isatty(STDERR_FILENO) != 0 ? "--progress-bar" : "--silent";
    const std::array<const char*, 13> words{
        "curl",      "--fail",       "--location", "--show-error",      progress,
        "--globoff", "--speed-time", "300",        "--connect-timeout", "30",
        "--url",     url.c_str(),    nullptr};
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, ends[1], STDOUT_FILENO);
    const int failure =
        posix_spawnp(&child_, "curl", &actions, nullptr, const_cast<char**>(words.data()), environ);
    posix_spawn_file_actions_destroy(&actions);
    close(ends[1]);
    output_ = ends[0];
    if (failure == 0) return;
    close(output_);
    refuse(fmt::format("cannot run curl: {}", std::strerror(failure)));
  }
  Download(const Download&) = delete;
  Download& operator=(const Download&) = delete;
  ~Download() {
    close(output_);
    if (child_ != 0) waitpid(child_, nullptr, 0);
  }

  void save(const isobit::PendingFile& file) {
    std::string piece(size_t{1} << 16, '\0');
    for (ssize_t bytes = 0; (bytes = read(output_, piece.data(), piece.size())) != 0;) {
      if (bytes < 0) refuse(std::strerror(errno));
      file.write({piece.data(), static_cast<size_t>(bytes)});
    }
    int status = -1;
    waitpid(std::exchange(child_, 0), &status, 0);
    if (status != 0) refuse("curl failed");
    file.commit();
  }

 private:
  pid_t child_ = 0;
  int output_ = -1;
};

bool is_offline() {
  const std::string value = variable("HF_HUB_OFFLINE");
  return std::ranges::any_of(std::array{"1", "on", "true", "yes"},
                             [&](const char* yes) { return strcasecmp(value.c_str(), yes) == 0; });
}

}  // namespace

ModelFiles::ModelFiles(const std::string& name) : folder_(name) {
  if (fs::is_directory(folder_)) return;
  if (fs::exists(folder_))
    refuse(fmt::format("{}: --model takes the folder that holds {}", name, weights_file));
  if (!is_hub_id(name))
    refuse(name + ": there is no such folder, and it is no Hugging Face id, OWNER/NAME");
  if (const std::optional<fs::path> snapshot = find_snapshot(name)) {
    folder_ = *snapshot;
  } else {
    folder_ = cache_home() / "isobit/models" / name;
    id_ = name;
  }
}

fs::path ModelFiles::find(const std::string& file) const {
  fs::path path = folder_ / file;
  if (id_.empty() || fs::exists(path)) return path;
  const std::string url = fmt::format("{}/{}/resolve/main/{}",
                                      variable("HF_ENDPOINT", "https://huggingface.co"), id_, file);
  try {
    if (is_offline()) refuse("HF_HUB_OFFLINE is set");
    fmt::print(stderr, "vit: downloading {} into {}\n", url, folder_.string());
    fs::create_directories(folder_);
    const isobit::PendingFile pending(path);
    Download(url).save(pending);
  } catch (const std::exception& error) {
    refuse(fmt::format("{}: it is no folder here, and {} could not be downloaded: {}", id_, url,
                       error.what()));
  }
  return path;
}

}  // namespace vit
