#include "tools/arguments.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <boost/program_options.hpp>
#include <charconv>
#include <iostream>

namespace isobit::tool {
namespace {

namespace po = boost::program_options;

po::options_description describe_flags(std::vector<Flag> flags) {
  flags.insert(flags.end(), {{"plugin", "FILE", "load this plugin too", true},
                             {"json", nullptr, "print one JSON document"},
                             {"help,h", nullptr, "print this help"}});
  po::options_description description("Flags", 100);
  for (const Flag& flag : flags) {
    if (flag.value == nullptr) {
      description.add_options()(flag.name, flag.help);
    } else {
      const std::string help = std::string(flag.help) + (flag.repeats ? "; may be repeated" : "");
      description.add_options()(flag.name, po::value<std::string>()->value_name(flag.value),
                                help.c_str());
    }
  }
  return description;
}

}  // namespace

std::optional<Arguments> Arguments::parse(const Command& command,
                                          const std::vector<std::string>& words) {
  const po::options_description description = describe_flags(command.flags);
  Arguments arguments;
  try {
    // An abbreviation that works today would break when a flag is added.
    const int style =
        po::command_line_style::default_style & ~po::command_line_style::allow_guessing;
    for (const po::option& option :
         po::command_line_parser(words).options(description).style(style).run().options) {
      std::vector<std::string>& values =
          option.position_key >= 0 ? arguments.operands_ : arguments.values_[option.string_key];
      values.insert(values.end(), option.value.begin(), option.value.end());
    }
  } catch (const po::error& error) {
    refuse(fmt::format("{}; see `isobit {} --help`", error.what(), command.name));
  }
  if (arguments.has("help")) {
    std::cout << fmt::format("Usage: isobit {} {}[FLAGS]\n\n{}\n\n", command.name, command.operands,
                             command.summary)
              << description << "\nExample:\n  " << command.example << "\n";
    return std::nullopt;
  }
  for (const Flag& flag : command.flags) {
    const std::string name = split_list(flag.name).front();
    if (!flag.repeats && arguments.all(name).size() > 1) refuse("--" + name + " is given twice");
  }
  if (*command.operands == '\0' && !arguments.operands_.empty()) {
    refuse(fmt::format("{} takes only flags, but got '{}'", command.name,
                       arguments.operands_.front()));
  }
  return arguments;
}

std::vector<std::string> Arguments::all(const std::string& flag) const {
  return has(flag) ? values_.at(flag) : std::vector<std::string>();
}

std::optional<std::string> Arguments::text(const std::string& flag) const {
  if (!has(flag)) return std::nullopt;
  return values_.at(flag).at(0);
}

std::optional<uint64_t> Arguments::number(const std::string& flag, uint64_t least,
                                          uint64_t most) const {
  const std::optional<std::string> given = text(flag);
  if (!given) return std::nullopt;
  return parse_number(flag, *given, least, most);
}

Options Arguments::pairs(const std::string& flag) const {
  Options result;
  for (const std::string& pair : all(flag)) {
    const size_t equals = pair.find('=');
    if (equals == std::string::npos || equals == 0)
      refuse(fmt::format("--{} takes KEY=VALUE, not '{}'", flag, pair));
    if (!result.emplace(pair.substr(0, equals), pair.substr(equals + 1)).second) {
      refuse(fmt::format("--{} gives {} twice", flag, pair.substr(0, equals)));
    }
  }
  return result;
}

std::optional<isobit_mode> Arguments::mode() const {
  const std::optional<std::string> given = text("mode");
  if (!given) return std::nullopt;
  if (*given != "exact" && *given != "fast")
    refuse("--mode is exact or fast, not '" + *given + "'");
  return *given == "exact" ? ISOBIT_EXACT : ISOBIT_FAST;
}

Dtype Arguments::dtype(const std::string& flag) const {
  const std::optional<std::string> given = text(flag);
  return given ? find_dtype(*given) : ISOBIT_NO_DTYPE;
}

Device Arguments::device() const { return open(text("device").value_or("cpu"), pairs("option")); }

uint64_t parse_number(const std::string& flag, const std::string& text, uint64_t least,
                      uint64_t most) {
  uint64_t value = 0;
  const auto [end, failure] = std::from_chars(text.data(), text.data() + text.size(), value);
  if (failure != std::errc() || end != text.data() + text.size() || value < least || value > most) {
    refuse(
        fmt::format("--{} takes a whole number from {} to {}, not '{}'", flag, least, most, text));
  }
  return value;
}

std::vector<std::string> split_list(const std::string& text) {
  std::vector<std::string> items(1);
  for (const char letter : text) {
    if (letter == ',') {
      items.emplace_back();
    } else if (letter != ' ') {
      items.back() += letter;
    }
  }
  return items;
}

std::vector<std::pair<Device, Options>> open_devices(const std::vector<std::string>& ids,
                                                     const Options& options) {
  std::vector<Options> taken(ids.size());
  for (const auto& option : options) {
    std::vector<std::string> refusals;
    for (size_t index = 0; index < ids.size(); ++index) {
      try {
        open(ids[index], {option});
        taken[index].insert(option);
      } catch (const Error& error) {
        if (error.status() != ISOBIT_INVALID_ARGUMENT) throw;
        refusals.emplace_back(error.what());
      }
    }
    if (!ids.empty() && refusals.size() == ids.size())
      refuse(fmt::format("{}", fmt::join(refusals, "\n")));
  }
  std::vector<std::pair<Device, Options>> devices;
  for (size_t index = 0; index < ids.size(); ++index)
    devices.emplace_back(open(ids[index], taken[index]), taken[index]);
  return devices;
}

}  // namespace isobit::tool
