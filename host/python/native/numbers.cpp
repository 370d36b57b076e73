#include "host/python/native/numbers.hpp"

#include <isobit/arithmetic/cast.h>

#include <cmath>

#include "host/float_environment.hpp"

namespace isobit::python {
namespace {

std::optional<Number> read_integer(nb::handle value) {
  int overflow = 0;
  const int64_t small = PyLong_AsLongLongAndOverflow(value.ptr(), &overflow);
  if (overflow == 0) return Number{ISOBIT_I64, {static_cast<uint64_t>(small)}};
  const uint64_t large = PyLong_AsUnsignedLongLong(value.ptr());
  if (PyErr_Occurred() == nullptr) return Number{ISOBIT_U64, {large}};
  PyErr_Clear();
  return std::nullopt;
}

std::optional<Number> read_builtin(nb::handle value) {
  PyObject* const raw = value.ptr();
  if (PyBool_Check(raw)) return Number{ISOBIT_BOOL, {raw == Py_True ? 1U : 0U}};
  if (PyLong_Check(raw)) return read_integer(value);
  if (PyFloat_Check(raw))
    return Number{ISOBIT_F64, {std::bit_cast<uint64_t>(PyFloat_AsDouble(raw))}};
  if (!PyComplex_Check(raw)) return std::nullopt;
  return Number{ISOBIT_C128,
                {std::bit_cast<uint64_t>(PyComplex_RealAsDouble(raw)),
                 std::bit_cast<uint64_t>(PyComplex_ImagAsDouble(raw))}};
}

}  // namespace

std::optional<Number> read_number(nb::handle value) {
  if (const std::optional<Number> number = read_builtin(value)) return number;
  if (PyTuple_Check(value.ptr()) || PyList_Check(value.ptr())) return std::nullopt;
  const bool is_scalar = nb::getattr(value, "ndim", nb::none()).equal(nb::int_(0));
  if (!is_scalar || !nb::hasattr(value, "item")) return std::nullopt;
  return read_builtin(value.attr("item")());
}

std::optional<std::array<uint64_t, 2>> element_of(const Number& number, Dtype dtype) {
  const Dtype from = describe(number.dtype).part;
  const Dtype to = describe(dtype).part;
  if (is_complex(number.dtype) && !is_complex(dtype)) return std::nullopt;
  if (to == ISOBIT_BOOL && (from == ISOBIT_F64 || number.bits[0] > 1)) return std::nullopt;
  const host::DefaultFloatEnvironment environment;
  if (from == ISOBIT_F64 && !isobit_is_float(to) && std::trunc(number.real()) != number.real()) {
    return std::nullopt;
  }
  std::array<uint64_t, 2> parts = number.bits;
  for (uint64_t& bits : std::span(parts).first(is_complex(dtype) ? 2 : 1)) {
    if (!isobit_fits(from, to, bits)) return std::nullopt;
    bits = isobit_cast(from, to, false, bits);
  }
  if (dtype == ISOBIT_C64) parts[0] |= parts[1] << 32;
  return parts;
}

}  // namespace isobit::python
