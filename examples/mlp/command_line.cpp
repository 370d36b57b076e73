#include "command_line.hpp"

#include <fmt/format.h>
#include <getopt.h>

#include <charconv>
#include <set>

#include "model.hpp"

namespace mlp {
namespace {

using Text = const std::string&;

struct Flag {
  const char* name;
  const char* value;  // What the help calls it; empty for a switch.
  const char* help;
  void (*apply)(Request& request, Text value);
};

int64_t whole_number(Text text, int64_t most) {
  int64_t value = 0;
  const auto [end, failure] = std::from_chars(text.data(), text.data() + text.size(), value);
  if (failure != std::errc() || end != text.data() + text.size() || value < 1 || value > most)
    refuse(fmt::format("it takes a whole number from 1 to {}, not '{}'", most, text));
  return value;
}

void add_device(Request& request, Text id) { request.devices.push_back(id); }

void set_model_path(Request& request, Text path) {
  if (!path.ends_with(".safetensors")) refuse("it takes a .safetensors file, not '" + path + "'");
  request.model_path = path;
}

constexpr Flag flags[] = {
    {"device", "D", "where the model runs; may be repeated; rtl and cpu by default", add_device},
    {"count", "N", "how many test images to classify; 1000 by default",
     [](Request& request, Text value) { request.count = whole_number(value, INT32_MAX); }},
    {"data", "DIR", "the folder of the four IDX files; Debian's by default",
     [](Request& request, Text value) { request.data = value; }},
    {"steps", "N", "how many batches of 100 images to train on; 600 by default",
     [](Request& request, Text value) { request.steps = whole_number(value, 1'000'000); }},
    {"threads", "N", "the most threads that an op uses",
     [](Request& request, Text value) {
       request.threads = whole_number(value, ISOBIT_MAX_THREADS);
     }},
    {"save-model", "FILE", "write the integer model, as .safetensors", set_model_path},
    {"json", "", "print one JSON document", [](Request& request, Text) { request.json = true; }},
    {"help", "", "print this help", nullptr}};

void print_help() {
  fmt::print(
      "Usage: mlp [FLAGS]\n\nTrains a classifier on Zalando's Fashion-MNIST, quantises it to int8, "
      "runs it on each device,\nand compares their bits.\n\nFlags:\n");
  for (const Flag& flag : flags)
    fmt::print("  {:20}{}\n", fmt::format("--{} {}", flag.name, flag.value), flag.help);
  fmt::print("\nExamples:\n  mlp\n  mlp --device cpu --device opencl --count 10000\n");
}

}  // namespace

std::optional<Request> parse_command_line(int count, char** words) {
  // Each flag has a code of its own, or else getopt would not see an abbreviation as ambiguous.
  constexpr int first_code = 256;
  std::vector<option> known;
  for (const Flag& flag : flags) {
    known.push_back({flag.name, *flag.value == '\0' ? no_argument : required_argument, nullptr,
                     first_code + static_cast<int>(known.size())});
  }
  known.emplace_back();
  Request request;
  std::set<int> given;
  for (int code = 0; (code = getopt_long(count, words, "h", known.data(), nullptr)) != -1;) {
    if (code == '?') refuse("see `mlp --help`");
    if (code == 'h' || flags[code - first_code].apply == nullptr) {
      print_help();
      return std::nullopt;
    }
    const Flag& flag = flags[code - first_code];
    try {
      if (!given.insert(code).second && flag.apply != add_device) refuse("it is given twice");
      flag.apply(request, optarg == nullptr ? "" : optarg);
    } catch (const isobit::Error& error) {
      refuse(fmt::format("--{}: {}", flag.name, error.what()));
    }
  }
  if (optind < count) refuse(fmt::format("'{}' is not a flag; see `mlp --help`", words[optind]));
  if (request.devices.empty()) request.devices = {"rtl", "cpu"};
  return request;
}

}  // namespace mlp
