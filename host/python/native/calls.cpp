// Running an op on Python's objects, where they lie.
//
// The library of the inputs makes the outputs. So PyTorch's allocator orders their reuse on its
// stream, as for its own ops, and no work here needs to hold a Python object after its call.
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include "host/python/native/bindings.hpp"
#include "host/python/native/keywords.hpp"
#include "host/python/native/operands.hpp"

namespace isobit::python {
namespace {

uint32_t role_of(const isobit_op_info& op, size_t input) {
  if (op.input_count == 0) return ISOBIT_INPUT_VALUES;
  return op.input_roles[std::min<size_t>(input, op.input_count - 1)];
}

// That of the first array of values; or with none, the widest of the numbers'.
Dtype dtype_of_values(const isobit_op_info& op, std::span<const Operand> inputs) {
  constexpr std::array order{ISOBIT_BOOL, ISOBIT_I64, ISOBIT_U64, ISOBIT_F64, ISOBIT_C128};
  const auto* widest = order.begin();
  for (size_t index = 0; index < inputs.size(); ++index) {
    if (role_of(op, index) != ISOBIT_INPUT_VALUES) continue;
    const Dtype dtype = inputs[index].layout().dtype;
    if (inputs[index].kind() != Kind::number) return dtype;
    widest = std::max(widest, std::ranges::find(order, dtype));
  }
  return *widest;
}

void give_numbers_dtypes(const isobit_op_info& op, std::span<Operand> inputs) {
  std::optional<Dtype> values;
  for (size_t index = 0; index < inputs.size(); ++index) {
    Operand& input = inputs[index];
    if (input.kind() != Kind::number) continue;
    if (!values) values = dtype_of_values(op, inputs);
    const Dtype dtype = role_of(op, index) == ISOBIT_INPUT_VALUES ? *values : input.layout().dtype;
    if (input.take_dtype(dtype)) continue;
    refuse(std::string(op.name) + ": " + repr_of(input.object()) + " does not fit in " +
           dtype_name(dtype) + ", the dtype of the other inputs; cast them first");
  }
}

template <class T>
void append_bytes(std::string& key, const T* first, size_t count = 1) {
  key.append(reinterpret_cast<const char*>(first), count * sizeof(T));
}

std::string key_of(const isobit_op_info& op, const Settings& settings,
                   std::span<const isobit_tensor> tensors, size_t input_count) {
  std::string key;
  key.reserve(512);
  const std::array<uint64_t, 7> head{reinterpret_cast<uintptr_t>(&op),
                                     settings.mode,
                                     settings.out_dtype,
                                     settings.threads,
                                     settings.chunk,
                                     input_count,
                                     settings.attributes.size()};
  append_bytes(key, &head);
  for (const Attribute& attribute : settings.attributes) {
    const isobit_attribute view = attribute.view();
    key.append(view.name, attribute.name().size() + 1);
    append_bytes(key, &view.type);
    append_bytes(key, &view.count);
    append_bytes(key, static_cast<const char*>(view.values),
                 view.count * (view.type == ISOBIT_ATTRIBUTE_TEXT ? 1 : sizeof(int64_t)));
  }
  for (const isobit_tensor& tensor : tensors) {
    const Layout& layout = tensor.layout;
    append_bytes(key, &layout.dtype);
    append_bytes(key, &layout.rank);
    append_bytes(key, layout.shape, layout.rank);
    append_bytes(key, layout.strides, layout.rank);
  }
  return key;
}

// Of tensors that are the inputs, and then the caller's output if there is one.
std::shared_ptr<const Place::Plan> plan_for(Place& place, const isobit_op_info& op,
                                            const Settings& settings,
                                            std::span<const isobit_tensor> tensors,
                                            size_t input_count) {
  std::string key = key_of(op, settings, tensors, input_count);
  std::shared_ptr<const Place::Plan> plan = place.find_plan(key);
  if (plan) return plan;
  std::vector<Layout> layouts;
  for (const isobit_tensor& tensor : tensors) layouts.push_back(tensor.layout);
  {
    const WithoutGil released;
    std::vector<Layout> outputs(layouts.begin() + input_count, layouts.end());
    layouts.resize(input_count);
    if (outputs.empty()) outputs = infer(op.name, layouts, settings);
    const auto unbacked = [](const std::vector<Layout>& all) {
      std::vector<Tensor> views;
      for (const Layout& layout : all) views.push_back(Tensor().view(layout));
      return views;
    };
    plan = std::make_shared<Place::Plan>(
        Kernel(place.device(), op.name, unbacked(layouts), unbacked(outputs), settings), outputs);
  }
  place.keep_plan(std::move(key), plan);
  return plan;
}

void launch(const Kernel& kernel, std::span<const isobit_tensor> tensors, size_t input_count,
            const std::optional<Queue>& queue, bool waits) {
  const std::span outputs = tensors.subspan(input_count);
  const WithoutGil released;
  if (!queue) {
    return check(
        isobit_launch(kernel.raw(), tensors.data(), input_count, outputs.data(), outputs.size()));
  }
  check(isobit_enqueue_launch(queue->raw(), kernel.raw(), tensors.data(), input_count,
                              outputs.data(), outputs.size()));
  if (waits) queue->finish();
}

nb::object not_implemented() { return nb::borrow(Py_NotImplemented); }

// Returns NotImplemented if the package must convert or move something first. `gives_tensors` is
// for a call with a device and no arrays, whose results are otherwise NumPy's.
nb::object call_op(const isobit_op_info& op, const nb::tuple& inputs, const nb::dict& given,
                   bool waits, bool gives_tensors) {
  if ((op.flags & ISOBIT_OP_SPARSE) != 0) return not_implemented();
  const std::optional<Keywords> keywords = read_keywords(op, given);
  if (!keywords) return not_implemented();
  const size_t input_count = inputs.size();
  std::vector<Operand> operands;
  operands.reserve(input_count + op.output_count + 1);
  for (size_t index = 0; index < input_count + (keywords->out ? 1 : 0); ++index) {
    std::optional<Operand> operand =
        Operand::of(index < input_count ? PyTuple_GET_ITEM(inputs.ptr(), index) : keywords->out);
    if (!operand) return not_implemented();
    operands.push_back(std::move(*operand));
  }
  if (keywords->out && (operands.back().kind() == Kind::number || operands.back().is_read_only())) {
    refuse(std::string(op.name) + ": out must be an array that may be written to");
  }

  const auto is_array = [](const Operand& operand) { return operand.kind() != Kind::number; };
  const auto first = std::ranges::find_if(operands, is_array);
  const Operand no_array = Operand::of_kind(gives_tensors ? Kind::tensor : Kind::numpy);
  const Operand& leader = first == operands.end() ? no_array : *first;
  Place& place = keywords->place != nullptr ? *keywords->place : leader.home();
  std::optional<Queue> queue;
  for (const Operand& operand : operands) {
    if (!is_array(operand)) continue;
    if (!operand.is_on(place)) return not_implemented();
    waits = waits || operand.kind() == Kind::tensor;
    if (queue || !operand.is_on_gpu()) continue;
    const nb::object stream = call_python(bridge.torch_stream, nb::int_(place.native().dlpack_id));
    queue = place.queue_on(nb::cast<uintptr_t>(stream));
    if (!waits) place.leave_running(nb::cast<uintptr_t>(stream));
  }

  give_numbers_dtypes(op, std::span(operands).first(input_count));
  std::vector<isobit_tensor> tensors;
  tensors.reserve(operands.capacity());
  for (Operand& operand : operands) tensors.push_back(operand.bind(place));
  const auto plan = plan_for(place, op, keywords->settings, tensors, input_count);
  std::vector<nb::object> results;
  if (keywords->out) results.push_back(nb::borrow(keywords->out));
  for (const Layout& layout : std::span(plan->outputs).subspan(results.size())) {
    std::optional<nb::object> made = leader.make_like(place, layout);
    if (!made) return not_implemented();
    tensors.push_back(operands.emplace_back(leader.of_made(*made, layout)).bind(place));
    results.push_back(std::move(*made));
  }
  if (keywords->out && operands[input_count].kind() == Kind::torch) {
    call_python(bridge.torch_written, keywords->out);
  }
  launch(plan->kernel, tensors, input_count, queue, waits);
  return results.size() == 1 ? results.front() : nb::tuple(nb::cast(results));
}

// For the sparse ops, whose kernels the host keeps beside their patterns.
nb::list run_on_views(const isobit_op_info& op, const std::vector<View>& inputs,
                      const nb::dict& given) {
  const Keywords keywords = read_keywords(op, given).value();
  Place& place = *inputs.at(0).place;
  std::vector<Tensor> tensors;
  for (const View& input : inputs) tensors.push_back(input.tensor);
  {
    const WithoutGil released;
    tensors = run_all(place.device(), op.name, tensors, keywords.settings);
  }
  nb::list outputs;
  for (const Tensor& tensor : tensors) outputs.append(tensor_object(place, tensor));
  return outputs;
}

// Names, or the codes of roles or dtypes.
template <class T>
nb::list list_of(const T* first, size_t count) {
  nb::list all;
  for (const T& item : std::span(first, count)) all.append(item);
  return all;
}

nb::dict describe_op(const isobit_op_info& op) {
  nb::dict attributes;
  for (const isobit_attribute_info* attribute : std::span(op.attributes, op.attribute_count)) {
    attributes[attribute->name] = nb::make_tuple(attribute->type, attribute->summary);
  }
  nb::dict entry;
  entry["name"] = op.name;
  entry["summary"] = op.summary;
  entry["guarantee"] = op.guarantee;
  entry["inputs"] = list_of(op.input_names, op.input_count);
  entry["roles"] = list_of(op.input_roles, op.input_count);
  entry["required_inputs"] = op.required_input_count;
  entry["outputs"] = list_of(op.output_names, op.output_count);
  entry["dtypes"] = list_of(op.dtypes, op.dtype_count);
  entry["attributes"] = attributes;
  entry["is_variadic"] = (op.flags & ISOBIT_OP_VARIADIC) != 0;
  entry["is_sparse"] = (op.flags & ISOBIT_OP_SPARSE) != 0;
  return entry;
}

}  // namespace

void bind_calls(nb::module_& module) {
  nb::class_<isobit_op_info>(module, "Op")
      .def("describe", describe_op)
      .def("call", call_op)
      .def("run", run_on_views);
  module.def("list_ops", list_ops, nb::rv_policy::reference);
}

}  // namespace isobit::python
