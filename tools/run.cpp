#include <fmt/format.h>

#include <charconv>
#include <nlohmann/json.hpp>

#include "conformance/array.hpp"
#include "tools/arguments.hpp"
#include "tools/terminal.hpp"
#include "tools/timing.hpp"

namespace isobit::tool {
namespace {

template <class T>
std::optional<std::vector<T>> parse_list(const std::string& text) {
  std::vector<T> values;
  for (const std::string& item : split_list(text)) {
    const auto [end, failure] =
        std::from_chars(item.data(), item.data() + item.size(), values.emplace_back());
    if (failure != std::errc() || end != item.data() + item.size()) return std::nullopt;
  }
  return values;
}

Attribute parse_attribute(const std::string& op, const std::string& name, const std::string& text) {
  const isobit_attribute_info* info = nullptr;
  check(isobit_find_attribute(op.c_str(), name.c_str(), &info));
  if (info->type == ISOBIT_ATTRIBUTE_FLAG) {
    if (text == "true" || text == "True" || text == "1") return {name, true};
    if (text == "false" || text == "False" || text == "0") return {name, false};
    refuse(fmt::format("{}: {} is true or false, not '{}'", op, name, text));
  }
  if (info->type == ISOBIT_ATTRIBUTE_TEXT) return {name, text};
  if (info->type == ISOBIT_ATTRIBUTE_UNSIGNED) {
    const auto values = parse_list<uint64_t>(text);
    if (values && values->size() == 1) return {name, values->front()};
    refuse(fmt::format("{}: {} takes one whole number from 0 to {}, not '{}'", op, name, UINT64_MAX,
                       text));
  }
  const auto integers = parse_list<int64_t>(text);
  // -0 is no integer.
  if (integers && (info->type != ISOBIT_ATTRIBUTE_REALS || text.find("-0") == std::string::npos))
    return {name, *integers};
  if (info->type != ISOBIT_ATTRIBUTE_REALS) {
    refuse(fmt::format("{}: {} takes whole numbers, such as 1 or 0,2, not '{}'", op, name, text));
  }
  if (!integers && parse_list<uint64_t>(text)) {
    refuse(fmt::format(
        "{}: {} is past the largest i64, and f64 would round it; give it as an input file", op,
        text));
  }
  if (const auto reals = parse_list<double>(text)) return {name, *reals};
  refuse(fmt::format("{}: {} takes a number, such as 1.5, not '{}'", op, name, text));
}

Settings read_settings(const std::string& op, const Arguments& arguments) {
  Settings settings{.mode = arguments.mode().value_or(ISOBIT_EXACT),
                    .out_dtype = arguments.dtype("out-dtype"),
                    .threads = static_cast<uint32_t>(
                        arguments.number("threads", 1, ISOBIT_MAX_THREADS).value_or(0)),
                    .chunk = arguments.number("chunk", 1).value_or(0)};
  for (const auto& [name, text] : arguments.pairs("set"))
    settings.attributes.push_back(parse_attribute(op, name, text));
  return settings;
}

Layout infer_output(const std::string& op, const std::vector<Tensor>& inputs,
                    const Settings& settings) {
  std::vector<Layout> layouts;
  for (const Tensor& input : inputs) layouts.push_back(input.layout());
  try {
    return infer(op, layouts, settings).front();
  } catch (const Error& error) {
    if (error.status() != ISOBIT_UNSUPPORTED || inputs.empty()) throw;
    const Dtype dtype = inputs.front().dtype();
    const isobit_op_info& info = find_op(op);
    const std::span dtypes(info.dtypes, info.dtype_count);
    if (!is_complex(dtype) && std::ranges::all_of(dtypes, is_complex))
      refuse(std::string(error.what()) + "; --as c128 casts the inputs first");
    if (dtype != ISOBIT_F64 || std::ranges::count(dtypes, dtype) > 0) throw;
    refuse(std::string(error.what()) + "; --as f32 casts the inputs first");
  }
}

std::string first_values(const Tensor& tensor) {
  const int64_t count = std::min<int64_t>(tensor.size(), 8);
  const Tensor start = tensor.view(contiguous_layout(tensor.dtype(), Shape{count}));
  const conformance::Array values(tensor.dtype(), {count}, start.to_bytes());
  std::vector<std::string> texts;
  for (int64_t index = 0; index < count; ++index) texts.push_back(value_text(values, index));
  if (count < tensor.size()) texts.emplace_back("...");
  return fmt::format("[{}]", fmt::join(texts, ", "));
}

int run_op(const Arguments& arguments) {
  if (arguments.operands().empty())
    refuse("run needs an op and its input files; see `isobit run --help`");
  const isobit_op_info& info = find_op(arguments.operands().front());
  const std::string op = info.name;
  Settings settings = read_settings(op, arguments);
  const uint64_t repeats = arguments.number("repeat", 1, 100'000'000).value_or(1);
  const Dtype as = arguments.dtype("as");
  const std::optional<std::string> path = arguments.text("output");
  const Device device = arguments.device();

  std::vector<Tensor> inputs;
  for (const std::string& file : std::span(arguments.operands()).subspan(1)) {
    const Tensor input = load(file, device, as);
    const bool holds_values =
        inputs.size() >= info.input_count || info.input_roles[inputs.size()] == ISOBIT_INPUT_VALUES;
    const bool as_stored = as == ISOBIT_NO_DTYPE || as == input.dtype() || !holds_values;
    inputs.push_back(as_stored ? input : cast(input, as, {.threads = settings.threads}));
  }
  if (inputs.empty() && settings.out_dtype == ISOBIT_NO_DTYPE) settings.out_dtype = as;
  const Layout layout = infer_output(op, inputs, settings);
  if (path) check(isobit_check_format(path->c_str(), layout.dtype));
  const std::vector<Tensor> outputs{
      device.empty(layout.dtype, {layout.shape, layout.shape + layout.rank})};
  const Kernel kernel(device, op, inputs, outputs, settings);
  std::vector<double> times;
  for (Progress progress; times.size() < repeats;) {
    progress.show(times.size(), repeats, op);
    times.push_back(seconds_of([&] { kernel.launch(inputs, outputs); }));
  }

  const Tensor& output = outputs.front();
  const std::string digest = digest_text(output.digest());
  std::optional<PendingFile> file;
  if (path) file.emplace(*path).write(output);
  if (arguments.has("json")) {
    print_json({{"dtype", dtype_name(output.dtype())},
                {"shape", output.shape()},
                {"digest", digest},
                {"seconds", median(times)},
                {"device", device.id()}});
  } else if (!path) {
    print_table({{"dtype", dtype_name(output.dtype())},
                 {"shape", shape_text(output.shape())},
                 {"values", first_values(output)},
                 {"digest", digest},
                 {"time", duration_text(median(times)) + " on " + device.id()}});
  }
  finish_output();
  if (file) file->commit();
  return 0;
}

}  // namespace

Command run_command() {
  return {"run",
          "OP [INPUT...] ",
          "Run one op on .npy or .safetensors files.",
          "isobit run sum x.npy --set axis=0,2 --device cuda -o total.npy",
          {{"output,o", "FILE", "write the result, in place of a summary"},
           device_flag,
           option_flag,
           {"mode", "M", "exact (the default) or fast"},
           {"threads", "N", "the CPU's threads; one for each core by default"},
           {"chunk", "N", "about how many elements one task takes"},
           {"as", "DTYPE",
            "cast the inputs first, but for indices and masks; also the type of raw bytes in a "
            ".npy file"},
           {"out-dtype", "DTYPE", "the output's dtype, if not the inputs'"},
           {"set", "K=V", "give an attribute, as `isobit ops` lists them", true},
           {"repeat", "N", "launch N times, and report the median time"}},
          run_op};
}

}  // namespace isobit::tool
