// `isobit new-plugin`: examples/minimal under another name.
#include <fmt/format.h>

#include <filesystem>
#include <isobit/cpp/pending_file.hpp>
#include <nlohmann/json.hpp>

#include "template_files.hpp"
#include "tools/arguments.hpp"
#include "tools/terminal.hpp"

namespace isobit::tool {
namespace {

namespace fs = std::filesystem;

constexpr size_t longest_plugin_name = 64;

void check_plugin_name(const std::string& name) {
  if (name.empty() || name.size() > longest_plugin_name || name[0] < 'a' || name[0] > 'z' ||
      name.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789_-") != std::string::npos) {
    refuse(
        fmt::format("'{}' cannot name a plugin: use up to {} lower-case letters, digits, '_' and "
                    "'-', and start with a letter",
                    name, longest_plugin_name));
  }
  for (const std::string& file : list_plugin_files()) {
    if (fs::path(file).filename() == "isobit_" + name + ".so") {
      refuse(fmt::format("a plugin named '{}' is already at {}; pick another name", name, file));
    }
  }
}

// The pkg-config file that came with this program, installed or in its build.
std::optional<std::string> find_sdk() {
  std::error_code failure;
  const fs::path folder = fs::read_symlink("/proc/self/exe", failure).parent_path();
  for (const fs::path& file : {folder / bin_to_lib / "pkgconfig/isobit-plugin.pc",
                               folder / "../meson-uninstalled/isobit-plugin-uninstalled.pc"}) {
    const fs::path found = fs::canonical(file, failure);
    if (!failure) return found.string();
  }
  return std::nullopt;
}

// pkg-config takes a file's path for a package's name, unless that reads as a list or a version.
bool is_plain(const std::string& path) {
  return std::ranges::all_of(path, [](unsigned char letter) {
    return std::isalnum(letter) != 0 || std::string_view("/._-+").find(letter) != std::string::npos;
  });
}

std::string replaced(std::string text, std::string_view from, const std::string& to) {
  for (size_t at = 0; (at = text.find(from, at)) != std::string::npos; at += to.size()) {
    text.replace(at, from.size(), to);
  }
  return text;
}

std::string quoted_for_shell(const std::string& word) {
  return is_plain(word) ? word : "'" + replaced(word, "'", "'\\''") + "'";
}

// Takes back the folders and files that it made, unless they are all there.
class NewProject {
 public:
  NewProject() = default;
  NewProject(const NewProject&) = delete;
  NewProject& operator=(const NewProject&) = delete;
  ~NewProject() {
    std::error_code ignored;
    for (; !made_.empty(); made_.pop_back()) fs::remove(made_.back(), ignored);
  }

  void make_folder(const fs::path& folder) {
    fs::path reached;
    for (const fs::path& part : folder) {
      reached /= part;
      std::error_code failure;
      if (fs::create_directory(reached, failure)) made_.push_back(reached);
      if (failure) {
        refuse(fmt::format("cannot make the folder {}: {}", reached.string(), failure.message()));
      }
    }
  }

  void write(const fs::path& file, const std::string& text) {
    std::error_code ignored;
    if (fs::exists(fs::symlink_status(file, ignored))) {
      refuse(file.string() + " is already there; give another --directory");
    }
    const PendingFile pending(file.string());
    pending.write(text);
    pending.commit();
    made_.push_back(file);
  }

  void keep() { made_.clear(); }

 private:
  std::vector<fs::path> made_;
};

int make_plugin(const Arguments& arguments) {
  if (arguments.operands().size() != 1) {
    refuse("new-plugin takes one name, as in `isobit new-plugin mychip`");
  }
  const std::string& name = arguments.operands().front();
  check_plugin_name(name);
  const fs::path folder = arguments.text("directory").value_or(name);
  if (folder.empty()) refuse("--directory is empty");
  const std::optional<std::string> sdk = find_sdk();
  const bool names_sdk = sdk && is_plain(*sdk);

  NewProject project;
  project.make_folder(folder);
  Json files = Json::array();
  for (const auto& [file, original] : template_files) {
    std::string text = replaced(std::string(original), "minimal", name);
    if (names_sdk) {
      text = replaced(text, "dependency('isobit-plugin',",
                      "dependency('isobit-plugin', '" + *sdk + "',");
    }
    project.write(folder / file, text);
    files.push_back(file);
  }
  project.keep();

  if (arguments.has("json")) {
    print_json({{"name", name},
                {"directory", folder.string()},
                {"files", files},
                {"sdk", sdk ? Json(*sdk) : Json()}});
    return 0;
  }
  const fs::path unlike_a_flag = folder.string().starts_with('-') ? "." / folder : folder;
  const std::string place = printable(quoted_for_shell(unlike_a_flag.string()));
  print(fmt::format("The backend '{}' is in {}. To build it and run `conform` on it:\n", name,
                    place));
  if (sdk && !names_sdk) {
    print("  export PKG_CONFIG_PATH=" +
          printable(quoted_for_shell(fs::path(*sdk).parent_path().string())));
  }
  print(fmt::format("  cd {}\n  meson setup build\n  meson test -C build --verbose", place));
  if (!sdk) {
    print(
        "\nThis copy of isobit came without the SDK. Run `./dev install` in a checkout first, and "
        "set\nPKG_CONFIG_PATH as that says.");
  }
  return 0;
}

}  // namespace

Command new_plugin_command() {
  return {"new-plugin",
          "NAME ",
          "Start a backend: a Meson project in C that passes `conform`.",
          "isobit new-plugin mychip --directory src/mychip",
          {{"directory", "DIR", "the project's folder; NAME by default"}},
          make_plugin};
}

}  // namespace isobit::tool
