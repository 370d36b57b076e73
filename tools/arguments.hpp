// A command's arguments. Only arguments.cpp sees Boost.Program_options.
#pragma once

#include <isobit/isobit.hpp>
#include <limits>
#include <map>
#include <optional>
#include <string>
#include <vector>

namespace isobit::tool {

inline constexpr int check_failed = 1;
inline constexpr int bad_input = 2;

[[noreturn]] inline void refuse(const std::string& message) {
  throw Error(ISOBIT_INVALID_ARGUMENT, message);
}

struct Flag {
  const char* name;   // "output,o" has a short form.
  const char* value;  // What --help calls its value; NULL for a switch.
  const char* help;
  bool repeats = false;
};

class Arguments;

struct Command {
  const char* name;
  const char* operands;
  const char* summary;
  const char* example;
  std::vector<Flag> flags;  // Besides --plugin, --json and --help.
  int (*run)(const Arguments&);
  bool loads_plugins_itself = false;
};

class Arguments {
 public:
  // Prints the help, and returns nothing, if that is asked for.
  static std::optional<Arguments> parse(const Command& command,
                                        const std::vector<std::string>& words);

  [[nodiscard]] const std::vector<std::string>& operands() const { return operands_; }
  [[nodiscard]] bool has(const std::string& flag) const { return values_.contains(flag); }
  [[nodiscard]] std::vector<std::string> all(const std::string& flag) const;
  [[nodiscard]] std::optional<std::string> text(const std::string& flag) const;
  [[nodiscard]] std::optional<uint64_t> number(
      const std::string& flag, uint64_t least,
      uint64_t most = std::numeric_limits<uint64_t>::max()) const;
  // Each KEY=VALUE of a flag.
  [[nodiscard]] Options pairs(const std::string& flag) const;
  [[nodiscard]] std::optional<isobit_mode> mode() const;
  [[nodiscard]] Dtype dtype(const std::string& flag) const;
  // The one device of --device and --option.
  [[nodiscard]] Device device() const;

 private:
  std::vector<std::string> operands_;
  std::map<std::string, std::vector<std::string>> values_;
};

uint64_t parse_number(const std::string& flag, const std::string& text, uint64_t least,
                      uint64_t most);
std::vector<std::string> split_list(const std::string& text);

// Opens several devices, each with those of the options that it takes. One that none takes is an
// error.
std::vector<std::pair<Device, Options>> open_devices(const std::vector<std::string>& ids,
                                                     const Options& options);

inline constexpr Flag device_flag{"device", "D", "such as cpu or cuda:1; cpu by default"};
inline constexpr Flag option_flag{"option", "K=V", "configure the device, as in isa=avx2", true};

Command devices_command();
Command ops_command();
Command run_command();
Command conform_command();
Command compare_command();
Command bench_command();
Command solve_command();
Command new_plugin_command();

}  // namespace isobit::tool
