#include <fmt/format.h>
#include <fmt/ranges.h>

#include <nlohmann/json.hpp>

#include "tools/arguments.hpp"
#include "tools/terminal.hpp"

namespace isobit::tool {
namespace {

std::vector<std::string> names_of(const std::vector<Dtype>& dtypes) {
  std::vector<std::string> names;
  std::ranges::transform(dtypes, std::back_inserter(names), dtype_name);
  return names;
}

int list_catalogue(const Arguments& arguments) {
  std::optional<Device> device;
  if (arguments.has("device") || arguments.has("option")) device = arguments.device();
  Json document{{"ops", Json::array()}};
  std::vector<std::string> paragraphs;
  for (const isobit_op_info* op : list_ops()) {
    std::vector<Dtype> dtypes(op->dtypes, op->dtypes + op->dtype_count);
    std::erase_if(dtypes, [&](Dtype dtype) {
      return device && !device->supports(op->name, dtype) &&
             !device->supports(op->name, dtype, ISOBIT_FAST);
    });
    if (dtypes.empty()) continue;
    const std::vector<std::string> inputs(op->input_names, op->input_names + op->input_count);
    std::string text = op->name;
    for (size_t index = 0; index < inputs.size(); ++index) {
      text += index < op->required_input_count ? " " + inputs[index] : " [" + inputs[index] + "]";
    }
    if ((op->flags & ISOBIT_OP_VARIADIC) != 0) text += "...";
    const std::vector<std::string> outputs(op->output_names, op->output_names + op->output_count);
    if (outputs.size() > 1) text += fmt::format(" -> {}", fmt::join(outputs, " "));
    if ((op->flags & ISOBIT_OP_SPARSE) != 0) {
      text += "\n  one .mtx or .safetensors file may stand for the first three inputs";
    }
    text += fmt::format("\n  {}\n  guarantee: {}\n  dtypes: {}", op->summary, op->guarantee,
                        fmt::join(names_of(dtypes), " "));
    std::vector<std::string> attributes;
    for (const isobit_attribute_info* attribute : std::span(op->attributes, op->attribute_count)) {
      attributes.emplace_back(attribute->name);
      text += fmt::format("\n  --set {}: {}", attribute->name, attribute->summary);
    }
    paragraphs.push_back(text);
    document["ops"].push_back(
        {{"name", op->name},
         {"dtypes", names_of(dtypes)},
         {"attributes", attributes},
         {"guarantee", op->guarantee},
         {"summary", op->summary},
         {"inputs", inputs},
         {"outputs", outputs},
         {"out_dtypes", names_of({op->out_dtypes, op->out_dtypes + op->out_dtype_count})}});
  }
  if (arguments.has("json")) {
    print_json(document);
  } else {
    print(fmt::format("{}", fmt::join(paragraphs, "\n\n")));
  }
  return 0;
}

}  // namespace

Command ops_command() {
  return {"ops",
          "",
          "List the ops, with their dtypes, attributes and guarantees.",
          "isobit ops --device cuda",
          {{"device", "D", "list only what this device supports, in either mode"}, option_flag},
          list_catalogue};
}

}  // namespace isobit::tool
