#include "host/catalogue.hpp"

#include <algorithm>
#include <deque>
#include <set>

#include "host/errors.hpp"
#include "host/view.hpp"

namespace isobit::host {
namespace {

const std::deque<CatalogueEntry>& catalogue() {
  static const auto* const entries = [] {
    auto* all = new std::deque<CatalogueEntry>;
    for (const auto family :
         {elementwise_ops, function_ops, move_ops, random_ops, reduction_ops, matmul_ops,
          conv2d_ops, pool_ops, normalization_ops, fourier_ops, sparse_ops, accumulator_ops}) {
      for (Op& op : family()) all->emplace_back(std::move(op));
    }
    return all;
  }();
  return *entries;
}

void check_dtype(const char* role, Dtype dtype, const std::vector<Dtype>& allowed) {
  if (std::ranges::find(allowed, dtype) != allowed.end()) return;
  std::vector<std::string> names;
  std::ranges::transform(allowed, std::back_inserter(names), dtype_name);
  fail(ISOBIT_UNSUPPORTED, "{} is {}, but must be one of {}", role, dtype_name(dtype),
       fmt::join(names, ", "));
}

void check_value(const isobit_attribute& given, const isobit_attribute_info& info) {
  const bool integral =
      given.type == ISOBIT_ATTRIBUTE_FLAG || given.type == ISOBIT_ATTRIBUTE_INTEGERS;
  if (info.type == ISOBIT_ATTRIBUTE_FLAG) {
    if (!integral || given.count != 1 || (integers_of(given)[0] & ~1) != 0) {
      invalid("{} must be true or false", given.name);
    }
  } else if (info.type == ISOBIT_ATTRIBUTE_UNSIGNED) {
    const bool is_signed = given.type == ISOBIT_ATTRIBUTE_INTEGERS;
    if ((!is_signed && given.type != info.type) || given.count != 1 ||
        (is_signed && integers_of(given)[0] < 0)) {
      invalid("{} must be one whole number from 0 to {}", given.name, UINT64_MAX);
    }
  } else if (info.type == ISOBIT_ATTRIBUTE_TEXT) {
    if (given.type != info.type) invalid("{} must be text", given.name);
  } else if (given.type == ISOBIT_ATTRIBUTE_UNSIGNED) {
    invalid("{} is given as a u64, but its integers are i64", given.name);
  } else if (info.type == ISOBIT_ATTRIBUTE_REALS) {
    if (!integral && given.type != info.type) invalid("{} must be a number", given.name);
  } else if (given.type != info.type) {
    invalid("{} must be an integer, or a list of them", given.name);
  }
}

template <class T>
uint32_t count_of(const std::vector<T>& list) {
  return static_cast<uint32_t>(list.size());
}

}  // namespace

CatalogueEntry::CatalogueEntry(Op definition) : op_(std::move(definition)) {
  for (const isobit_attribute_info& attribute : op_.attributes) attributes_.push_back(&attribute);
  op_.roles.resize(op_.inputs.size(), ISOBIT_INPUT_VALUES);
  if (op_.outputs_of != nullptr) {
    std::set<Dtype> all;
    for (const Dtype dtype : op_.dtypes)
      std::ranges::copy(op_.outputs_of(dtype), std::inserter(all, all.end()));
    op_.out_dtypes.assign(all.begin(), all.end());
  }
  info_ = {.size = sizeof info_,
           .output_count = count_of(op_.outputs),
           .name = op_.name,
           .summary = op_.summary,
           .guarantee = op_.guarantee,
           .input_names = op_.inputs.data(),
           .input_count = count_of(op_.inputs),
           .required_input_count = count_of(op_.inputs) - op_.optional_inputs,
           .dtypes = op_.dtypes.data(),
           .out_dtypes = op_.out_dtypes.data(),
           .dtype_count = count_of(op_.dtypes),
           .out_dtype_count = count_of(op_.out_dtypes),
           .attributes = attributes_.data(),
           .attribute_count = count_of(attributes_),
           .flags = (op_.variadic ? ISOBIT_OP_VARIADIC : 0) | (op_.sparse ? ISOBIT_OP_SPARSE : 0),
           .input_roles = op_.roles.data(),
           .output_names = op_.outputs.data()};
}

const isobit_attribute_info& CatalogueEntry::attribute(std::string_view name) const {
  for (const isobit_attribute_info& attribute : op_.attributes) {
    if (attribute.name == name) return attribute;
  }
  std::vector<std::string> names;
  for (const isobit_attribute_info& attribute : op_.attributes) names.emplace_back(attribute.name);
  invalid("{}", unknown_name("attribute", name, names));
}

std::string CatalogueEntry::input_name(size_t index) const {
  return op_.variadic || index >= op_.inputs.size() ? fmt::format("input {}", index)
                                                    : op_.inputs[index];
}

Dtype CatalogueEntry::check_input_dtypes(std::span<const Layout> inputs) const {
  std::optional<size_t> first;
  // An op's own rule says what an optional input may be.
  const size_t count =
      op_.variadic ? inputs.size() : std::max<size_t>(info_.required_input_count, 1);
  for (size_t index = 0; index < count; ++index) {
    const Dtype dtype = inputs[index].dtype;
    const uint32_t role = op_.roles[std::min(index, op_.roles.size() - 1)];
    if (role != ISOBIT_INPUT_VALUES) {
      if (op_.sparse) continue;
      check_dtype(op_.inputs[index], dtype,
                  role == ISOBIT_INPUT_MASK
                      ? std::vector{ISOBIT_BOOL}
                      : dtypes_but({ISOBIT_CLASS_FLOAT, ISOBIT_CLASS_BOOL, ISOBIT_CLASS_COMPLEX}));
    } else if (!first) {
      first = index;
    } else if (dtype != inputs[*first].dtype) {
      invalid("{} is {} but {} is {}; cast one of them, as nothing is promoted silently",
              input_name(*first), dtype_name(inputs[*first].dtype), input_name(index),
              dtype_name(dtype));
    }
  }
  check_dtype(op_.inputs[*first], inputs[*first].dtype, op_.dtypes);
  return inputs[*first].dtype;
}

Resolution CatalogueEntry::resolve(std::span<const Layout> inputs,
                                   std::span<const isobit_attribute> attributes, Dtype out_dtype,
                                   const Pattern* pattern) const {
  if (op_.inputs.empty() && !inputs.empty()) invalid("takes no inputs, but got {}", inputs.size());
  if (inputs.size() < info_.required_input_count ||
      (inputs.size() > info_.input_count && !op_.variadic)) {
    invalid("takes the inputs {}{}, but got {}", fmt::join(op_.inputs, ", "),
            op_.optional_inputs > 0 ? " (optional)" : "", inputs.size());
  }
  for (size_t index = 0; index < inputs.size(); ++index) {
    in_context(input_name(index), [&] { check_layout(inputs[index]); });
  }
  for (const isobit_attribute& given : attributes) check_value(given, attribute(given.name));

  const bool chosen = out_dtype != ISOBIT_NO_DTYPE;
  const Dtype dtype = !inputs.empty() ? check_input_dtypes(inputs)
                      : chosen        ? out_dtype
                                      : op_.dtypes.front();
  const std::vector<Dtype> allowed =
      op_.outputs_of != nullptr ? op_.outputs_of(dtype) : op_.out_dtypes;
  if (!chosen) {
    const bool keeps = op_.outputs_of == nullptr && std::ranges::count(allowed, dtype) > 0;
    out_dtype = allowed.empty() || keeps ? dtype : allowed.front();
  }
  if (!allowed.empty()) {
    check_dtype("the output", out_dtype, allowed);
  } else if (out_dtype != dtype) {
    invalid("the output has the input's dtype, {}, not {}; cast the result", dtype_name(dtype),
            dtype_name(out_dtype));
  }
  return op_.resolve({inputs, attributes, out_dtype, pattern});
}

void CatalogueEntry::check_output_count(size_t count) const {
  if (count == op_.outputs.size()) return;
  if (op_.outputs.size() == 1) invalid("has 1 output, but got {}", count);
  invalid("has the outputs {}, but got {}", fmt::join(op_.outputs, ", "), count);
}

const CatalogueEntry* op_at(size_t index) {
  return index < catalogue().size() ? &catalogue()[index] : nullptr;
}

const CatalogueEntry& find_op(std::string_view name) {
  for (const CatalogueEntry& entry : catalogue()) {
    if (entry.op().name == name) return entry;
  }
  std::vector<std::string> names;
  for (const CatalogueEntry& entry : catalogue()) names.emplace_back(entry.op().name);
  invalid("{}", unknown_name("op", name, names));
}

Dtype find_dtype(std::string_view name) {
  std::vector<std::string> names;
  for (Dtype dtype = 1; isobit_describe_dtype(dtype) != nullptr; ++dtype) {
    if (describe(dtype).name == name || describe(dtype).numpy_name == name) return dtype;
    names.push_back(dtype_name(dtype));
  }
  constexpr std::pair<std::string_view, Dtype> numpy_aliases[] = {
      {"half", ISOBIT_F16}, {"single", ISOBIT_F32}, {"double", ISOBIT_F64}};
  for (const auto& [alias, dtype] : numpy_aliases) {
    if (alias == name) return dtype;
  }
  invalid("{}", unknown_name("dtype", name, names));
}

isobit_call read_call(const isobit_call* given) {
  const isobit_call call = read_sized(&required(given, "call"));
  if (call.size < ISOBIT_SIZE_THROUGH(isobit_call, op)) {
    invalid("call.size is {}; set it to sizeof(isobit_call)", call.size);
  }
  required(call.op, "call.op");
  if (call.mode > ISOBIT_FAST) invalid("mode {} is neither exact nor fast", call.mode);
  if (call.threads > ISOBIT_MAX_THREADS) {
    invalid("threads is {}, but the limit is {}", call.threads, ISOBIT_MAX_THREADS);
  }
  const auto attributes = required_list(call.attributes, call.attribute_count, "call.attributes");
  for (size_t index = 0; index < attributes.size(); ++index) {
    const std::string_view name = required_text(attributes[index].name, "an attribute's name");
    if (attributes[index].values == nullptr && attributes[index].count != 0) {
      invalid("{}: the values of {} are NULL", call.op, name);
    }
    if (attributes[index].type == 0 || attributes[index].type > ISOBIT_ATTRIBUTE_UNSIGNED) {
      invalid("{}: {} has the unknown type {}", call.op, name, attributes[index].type);
    }
    for (const isobit_attribute& earlier : attributes.first(index)) {
      if (earlier.name == name) invalid("{}: {} is given twice", call.op, name);
    }
  }
  return call;
}

}  // namespace isobit::host
