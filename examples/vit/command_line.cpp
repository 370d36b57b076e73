#include "command_line.hpp"

#include <fmt/format.h>
#include <getopt.h>

#include <charconv>
#include <filesystem>
#include <set>

#include "seeded.hpp"

namespace vit {
namespace {

struct Flag {
  const char* name;
  const char* value;  // What the help calls it; empty for a switch.
  const char* help;
  void (*apply)(Request& request, const std::string& value);
};

int64_t whole_number(const std::string& text, int64_t most) {
  int64_t value = 0;
  const auto [end, failure] = std::from_chars(text.data(), text.data() + text.size(), value);
  if (failure != std::errc() || end != text.data() + text.size() || value < 1 || value > most)
    refuse(fmt::format("it takes a whole number from 1 to {}, not '{}'", most, text));
  return value;
}

bool is_first_of(const std::string& text, const char* first, const char* second) {
  if (text != first && text != second)
    refuse(fmt::format("it is {} or {}, not '{}'", first, second, text));
  return text == first;
}

std::string tensor_path(const std::string& path) {
  isobit::check(isobit_check_format(path.c_str(), ISOBIT_F32));
  return path;
}

void set_option(Request& request, const std::string& pair) {
  const size_t equals = pair.find('=');
  if (equals == std::string::npos) refuse("it takes KEY=VALUE, not '" + pair + "'");
  request.options[pair.substr(0, equals)] = pair.substr(equals + 1);
}

void set_dtype(Request& request, const std::string& name) {
  const isobit::Dtype dtype = isobit::find_dtype(name);
  if (dtype != ISOBIT_F32 && dtype != ISOBIT_F16 && dtype != ISOBIT_BF16)
    refuse("it is f32, f16 or bf16, not " + name);
  request.execution.dtype = dtype;
}

using Text = const std::string&;

constexpr Flag flags[] = {
    {"model", "NAME", "a folder, or a Hugging Face id; google/vit-base-patch16-224 by default",
     [](Request& request, Text value) { request.model = value; }},
    {"seeded", "SIZE", "full or tiny: random weights instead, the same on every machine",
     [](Request& request, Text value) {
       request.seeded = is_first_of(value, "full", "tiny") ? full_architecture : tiny_architecture;
     }},
    {"count", "N", "with --seeded and no IMAGE: how many random images; 1 by default",
     [](Request& request, Text value) { request.seeded_images = whole_number(value, 4096); }},
    {"device", "D", "such as cpu or cuda:1; cpu by default",
     [](Request& request, Text value) { request.device = value; }},
    {"option", "K=V", "configure the device, as in isa=avx2; may be repeated", set_option},
    {"all-devices", "", "run on each device, and compare their digests",
     [](Request& request, Text) { request.all_devices = true; }},
    {"threads", "N", "the most threads that the network uses",
     [](Request& request, Text value) {
       request.execution.threads = whole_number(value, ISOBIT_MAX_THREADS);
     }},
    {"mode", "M", "exact, the default, or fast",
     [](Request& request, Text value) {
       request.execution.mode = is_first_of(value, "exact", "fast") ? ISOBIT_EXACT : ISOBIT_FAST;
     }},
    {"dtype", "DTYPE", "of the weights and activations: f32, the default, f16 or bf16", set_dtype},
    {"batch", "N", "the most images in one batch; 64 by default",
     [](Request& request, Text value) { request.batch = whole_number(value, 4096); }},
    {"top", "N", "how many labels to print for each image; 5 by default",
     [](Request& request, Text value) { request.top = whole_number(value, 1 << 20); }},
    {"save-pixels", "FILE", "write the model's input, as .npy or .safetensors",
     [](Request& request, Text value) { request.pixels_path = tensor_path(value); }},
    {"save-logits", "FILE", "write its output likewise",
     [](Request& request, Text value) { request.logits_path = tensor_path(value); }},
    {"json", "", "print one JSON document", [](Request& request, Text) { request.json = true; }},
    {"help", "", "print this help", nullptr}};

void print_help() {
  fmt::print(
      "Usage: vit [FLAGS] IMAGE...\n\nClassifies JPEG and PNG images with a vision transformer, "
      "with the same bits on every device.\n\nFlags:\n");
  for (const Flag& flag : flags)
    fmt::print("  {:20}{}\n", fmt::format("--{} {}", flag.name, flag.value), flag.help);
  fmt::print("\nExamples:\n  vit cat.jpg dog.png\n  vit --seeded full --all-devices\n");
}

void check_together(const Request& request, const std::set<std::string>& given) {
  for (const auto& [one, other] : {std::pair{"seeded", "model"},
                                   {"all-devices", "device"},
                                   {"all-devices", "option"},
                                   {"all-devices", "save-logits"}}) {
    if (given.contains(one) && given.contains(other))
      refuse(fmt::format("--{} and --{} cannot go together", one, other));
  }
  if (request.images.empty() && !request.seeded) refuse("no image was given; see `vit --help`");
  if (!request.images.empty() && given.contains("count"))
    refuse("--count makes random images, so it takes no IMAGE");
  if (request.pixels_path.empty() || request.logits_path.empty()) return;
  const auto file = [](const std::filesystem::path& path) {
    return std::filesystem::weakly_canonical(std::filesystem::absolute(path));
  };
  if (file(request.pixels_path) == file(request.logits_path))
    refuse("--save-pixels and --save-logits need a file each");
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
  std::set<std::string> given;
  for (int code = 0; (code = getopt_long(count, words, "h", known.data(), nullptr)) != -1;) {
    if (code == '?') refuse("see `vit --help`");
    if (code == 'h' || flags[code - first_code].apply == nullptr) {
      print_help();
      return std::nullopt;
    }
    const Flag& flag = flags[code - first_code];
    try {
      if (!given.insert(flag.name).second && flag.apply != set_option) refuse("it is given twice");
      flag.apply(request, optarg == nullptr ? "" : optarg);
    } catch (const isobit::Error& error) {
      refuse(fmt::format("--{}: {}", flag.name, error.what()));
    }
  }
  request.images.assign(words + optind, words + count);
  check_together(request, given);
  return request;
}

}  // namespace vit
