#include <fmt/format.h>
#include <fmt/ranges.h>

#include <charconv>
#include <nlohmann/json.hpp>

#include "conformance/array.hpp"
#include "tools/arguments.hpp"
#include "tools/file_names.hpp"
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

bool is_sparse(const isobit_op_info& op) { return (op.flags & ISOBIT_OP_SPARSE) != 0; }

// A sparse matrix is three tensors, and the last holds its values.
constexpr size_t matrix_tensors = 3;

struct Inputs {
  std::vector<Tensor> tensors;
  std::optional<int64_t> column_count;  // Known if one file held the matrix.
};

// The op sees only tensors, which do not say how many columns a matrix has.
void check_column_count(const std::string& op, const Inputs& inputs) {
  const Shape shape{inputs.tensors.front().size() - 1, inputs.column_count.value_or(0)};
  const Tensor& x = inputs.tensors.back();
  if (op == "spmv" && x.layout().rank == 1 && x.size() != shape[1]) {
    refuse(fmt::format("spmv: the matrix is {}, but x has {} elements; x needs {}",
                       shape_text(shape), x.size(), shape[1]));
  }
  if ((op == "trsv" || op == "ilu0" || op == "ic0") && shape[0] != shape[1]) {
    refuse(fmt::format("{}: the matrix is {}, but must be square", op, shape_text(shape)));
  }
}

Inputs load_inputs(const isobit_op_info& info, std::span<const std::string> files,
                   const Device& device, Dtype as) {
  const std::string op = info.name;
  Inputs inputs;
  if (is_sparse(info) && files.size() != info.input_count) {
    if (files.size() + matrix_tensors - 1 != info.input_count) {
      const std::span names(info.input_names, info.input_count);
      refuse(fmt::format("{0} got {1} file(s), but takes `{0} MATRIX{2}` or `{0} {3}`", op,
                         files.size(),
                         names.size() > matrix_tensors ? std::string(" ") + names.back() : "",
                         fmt::join(names, " ")));
    }
    const Csr matrix = load_csr(files.front(), device);
    inputs = {matrix.tensors(), matrix.column_count()};
    files = files.subspan(1);
  }
  for (const std::string& file : files) {
    Tensor& input = inputs.tensors.emplace_back(load(file, device, as));
    // Matrix Market has no vectors.
    if (op == "spmv" && is_mtx(file) && std::ranges::count(input.shape(), 1) > 0) {
      input = input.reshape({input.size()});
    }
  }
  if (inputs.column_count) check_column_count(op, inputs);
  return inputs;
}

void cast_values(const isobit_op_info& info, std::vector<Tensor>& inputs, Dtype as,
                 uint32_t threads) {
  for (size_t index = 0; index < inputs.size(); ++index) {
    const bool holds_values =
        index >= info.input_count || info.input_roles[index] == ISOBIT_INPUT_VALUES;
    if (holds_values && as != inputs[index].dtype()) {
      inputs[index] = cast(inputs[index], as, {.threads = threads});
    }
  }
}

std::vector<Layout> infer_outputs(const std::string& op, const std::vector<Tensor>& inputs,
                                  const Settings& settings) {
  try {
    return infer_from_tensors(op, inputs, settings);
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

void check_output_file(const std::string& path, const std::vector<Layout>& outputs) {
  const Layout& last = outputs.back();
  if (outputs.size() > 1) {
    return check(
        isobit_check_csr_format(path.c_str(), last.dtype, outputs.size() / matrix_tensors));
  }
  check(isobit_check_format(path.c_str(), last.dtype));
  if (is_mtx(path) && last.rank > 2) {
    refuse(fmt::format("{}: .mtx holds two axes at most, not {}; use .npy", path,
                       shape_text(shape_of(last))));
  }
}

// A matrix that came as three tensors is square, unless a column lies beyond that.
int64_t column_count_of(const Inputs& inputs) {
  if (inputs.column_count) return *inputs.column_count;
  int64_t count = inputs.tensors[0].size() - 1;
  const auto reach = [&](const auto& columns) {
    for (const int64_t column : columns) {
      if (column == INT64_MAX)
        refuse("a column's index is too large for the columns to be counted");
      count = std::max(count, column + 1);
    }
  };
  const Tensor& columns = inputs.tensors[1];
  columns.dtype() == ISOBIT_I32 ? reach(columns.to_vector<int32_t>())
                                : reach(columns.to_vector<int64_t>());
  return count;
}

using Matrices = std::vector<std::pair<std::string, Csr>>;

// Of several, each has the name with which its outputs' names start.
Matrices matrices_in(const isobit_op_info& info, const std::vector<Tensor>& outputs,
                     int64_t column_count) {
  Matrices matrices;
  for (size_t at = 0; at < outputs.size(); at += matrix_tensors) {
    const std::string name = info.output_names[at];
    matrices.emplace_back(name.substr(0, name.rfind('_')),
                          Csr(outputs[at], outputs[at + 1], outputs[at + 2], column_count));
  }
  return matrices;
}

// One matrix's values after another's.
Tensor all_values(const Matrices& matrices) {
  const Csr& first = matrices.front().second;
  if (matrices.size() == 1) return first.values();
  std::vector<std::byte> bytes;
  for (const auto& [name, matrix] : matrices) {
    const std::vector<std::byte> values = matrix.values().to_bytes();
    bytes.insert(bytes.end(), values.begin(), values.end());
  }
  return first.device().upload(first.dtype(), bytes,
                               {std::ssize(bytes) / element_bytes(first.dtype())});
}

// Of one launch.
struct Cost {
  double seconds;
  std::optional<uint64_t> cycles;
};

void report(const isobit_op_info& info, const std::vector<Tensor>& outputs,
            const Matrices& matrices, const Cost& cost, const std::string& device, bool as_json) {
  const Tensor values = matrices.empty() ? outputs.front() : all_values(matrices);
  const Shape shape = matrices.empty() ? values.shape()
                                       : Shape{matrices.front().second.row_count(),
                                               matrices.front().second.column_count()};
  const std::string digest = digest_text(values.digest());
  Json list = Json::array();
  std::vector<std::vector<std::string>> rows{{"dtype", dtype_name(values.dtype())},
                                             {"shape", shape_text(shape)}};
  for (size_t index = 0; index < outputs.size(); ++index) {
    const Tensor& output = outputs[index];
    const std::string own_digest = matrices.empty() ? digest : digest_text(output.digest());
    list.push_back({{"name", info.output_names[index]},
                    {"dtype", dtype_name(output.dtype())},
                    {"shape", output.shape()},
                    {"digest", own_digest}});
    if (as_json) continue;
    if (matrices.empty()) {
      rows.push_back({"values", first_values(output)});
    } else {
      rows.push_back({info.output_names[index],
                      fmt::format("{}  {} {}  {}", own_digest, output.size(),
                                  dtype_name(output.dtype()), first_values(output))});
    }
  }
  if (as_json) {
    Json whole{{"dtype", dtype_name(values.dtype())},
               {"shape", shape},
               {"digest", digest},
               {"seconds", cost.seconds},
               {"device", device},
               {"outputs", list}};
    if (cost.cycles) whole["cycles"] = *cost.cycles;
    return print_json(whole);
  }
  rows.push_back({"digest", digest});
  rows.push_back({"time", duration_text(cost.seconds) + " on " + device});
  if (cost.cycles) rows.push_back({"cycles", std::to_string(*cost.cycles)});
  print_table(rows);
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

  Inputs loaded = load_inputs(info, std::span(arguments.operands()).subspan(1), device, as);
  std::vector<Tensor>& inputs = loaded.tensors;
  if (as != ISOBIT_NO_DTYPE) cast_values(info, inputs, as, settings.threads);
  if (inputs.empty() && settings.out_dtype == ISOBIT_NO_DTYPE) settings.out_dtype = as;
  const std::vector<Layout> layouts = infer_outputs(op, inputs, settings);
  if (path) check_output_file(*path, layouts);
  std::vector<Tensor> outputs;
  for (const Layout& layout : layouts) {
    outputs.push_back(device.empty(layout.dtype, {layout.shape, layout.shape + layout.rank}));
  }
  const Kernel kernel(device, op, inputs, outputs, settings);
  const std::optional<uint64_t> cycles_before = device.cycles();
  std::vector<double> times;
  for (Progress progress; times.size() < repeats;) {
    progress.show(times.size(), repeats, op);
    times.push_back(seconds_of([&] { kernel.launch(inputs, outputs); }));
  }
  Cost cost{median(times), device.cycles()};
  if (cost.cycles) cost.cycles = (*cost.cycles - *cycles_before) / repeats;

  const Matrices matrices =
      outputs.size() > 1 ? matrices_in(info, outputs, column_count_of(loaded)) : Matrices();
  std::optional<PendingFile> file;
  if (path && matrices.empty()) file.emplace(*path).write(outputs.front());
  if (path && matrices.size() == 1) file.emplace(*path).write(matrices.front().second);
  if (path && matrices.size() > 1) file.emplace(*path).write(matrices);
  if (arguments.has("json") || !path) {
    report(info, outputs, matrices, cost, device.id(), arguments.has("json"));
  }
  finish_output();
  if (file) file->commit();
  return 0;
}

}  // namespace

Command run_command() {
  return {"run",
          "OP [INPUT...] ",
          "Run one op on .npy, .safetensors or .mtx files.",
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
