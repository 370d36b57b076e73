#include "host/python/native/keywords.hpp"

#include "host/python/native/numbers.hpp"

namespace isobit::python {
namespace {

std::string_view text_of(nb::handle text) {
  Py_ssize_t size = 0;
  const char* first = PyUnicode_AsUTF8AndSize(text.ptr(), &size);
  if (first == nullptr) throw nb::python_error();
  return {first, static_cast<size_t>(size)};
}

[[noreturn]] void refuse_keyword(const isobit_op_info& op, std::string_view name, nb::handle value,
                                 const std::string& wanted) {
  refuse(std::string(op.name) + ": " + std::string(name) + " is " + repr_of(value) +
         ", but must be " + wanted);
}

uint64_t read_count(const isobit_op_info& op, std::string_view name, nb::handle value,
                    uint64_t most) {
  const std::optional<Number> number = read_number(value);
  if (!number || number->dtype != ISOBIT_I64 || number->bits[0] - 1 >= most) {
    refuse_keyword(op, name, value, "a whole number from 1 to " + std::to_string(most));
  }
  return number->bits[0];
}

isobit_mode read_mode(const isobit_op_info& op, nb::handle value) {
  const std::string_view text = nb::isinstance<nb::str>(value) ? text_of(value) : "";
  if (text != "exact" && text != "fast") refuse_keyword(op, "mode", value, "'exact' or 'fast'");
  return text == "exact" ? ISOBIT_EXACT : ISOBIT_FAST;
}

// It takes the type of its Python value, and the host says if that is the wrong one.
Attribute read_attribute(const isobit_op_info& op, const char* name, nb::handle value) {
  if (nb::isinstance<nb::str>(value)) return {name, std::string(text_of(value))};
  if (const std::optional<Number> number = read_number(value)) {
    if (number->dtype == ISOBIT_BOOL) return {name, number->bits[0] != 0};
    if (number->dtype == ISOBIT_I64) return {name, static_cast<int64_t>(number->bits[0])};
    if (number->dtype == ISOBIT_U64) return {name, number->bits[0]};
    if (number->dtype == ISOBIT_F64) return {name, number->real()};
    return {name, std::vector{number->real(), number->imaginary()}};
  }
  const char* wanted = "a number of up to 64 bits, a list of them, or text";
  if (PySequence_Check(value.ptr()) == 0) refuse_keyword(op, name, value, wanted);
  std::vector<int64_t> integers;
  std::vector<double> reals;
  for (const nb::handle item : checked(PySequence_Tuple(value.ptr()))) {
    const std::optional<Number> number = read_number(item);
    if (!number || (number->dtype != ISOBIT_I64 && number->dtype != ISOBIT_F64)) {
      refuse_keyword(op, name, value, wanted);
    }
    if (number->dtype == ISOBIT_I64) integers.push_back(static_cast<int64_t>(number->bits[0]));
    reals.push_back(number->real());
  }
  return integers.size() == reals.size() ? Attribute(name, integers) : Attribute(name, reals);
}

const isobit_attribute_info* attribute_named(const isobit_op_info& op, std::string_view name) {
  for (const isobit_attribute_info* attribute : std::span(op.attributes, op.attribute_count)) {
    if (attribute->name == name) return attribute;
  }
  return nullptr;
}

}  // namespace

std::optional<Keywords> read_keywords(const isobit_op_info& op, const nb::dict& given) {
  Keywords keywords;
  Settings& settings = keywords.settings;
  for (const auto [key, value] : given) {
    const std::string_view name = text_of(key);
    const bool is_set = !value.is_none();
    if (const isobit_attribute_info* attribute = attribute_named(op, name)) {
      if (is_set) settings.attributes.push_back(read_attribute(op, attribute->name, value));
    } else if (name == "device") {
      if (is_set) keywords.place = nb::cast<Place*>(look_up(bridge.devices, value));
    } else if (name == "mode") {
      if (is_set) settings.mode = read_mode(op, value);
    } else if (name == "out_dtype") {
      if (is_set) settings.out_dtype = nb::cast<Dtype>(look_up(bridge.codes, value));
    } else if (name == "threads") {
      if (is_set) settings.threads = read_count(op, name, value, ISOBIT_MAX_THREADS);
    } else if (name == "chunk") {
      if (is_set) settings.chunk = read_count(op, name, value, INT64_MAX);
    } else if (name == "out") {
      if (is_set) keywords.out = value;
    } else {
      // The package binds the inputs' names, and finds the nearest to any other.
      return std::nullopt;
    }
  }
  return keywords;
}

}  // namespace isobit::python
