// What the extension uses of the package's Python side, which sets these. They are never released,
// since a tensor may outlive the interpreter.
#pragma once

#include <isobit/cpp/layout.hpp>
#include <string>

#include "host/python/native/interpreter.hpp"

namespace isobit::python {

// An array library. Its tables fill themselves, and give 0 or None for a dtype that is not shared.
struct ArrayLibrary {
  nb::handle type;
  nb::handle other_type;
  nb::handle codes;
  nb::handle dtypes;
  nb::handle empty;
};

struct Bridge {
  nb::handle errors;   // By status.
  nb::handle devices;  // By any id.
  nb::handle codes;    // By any name or object for a dtype.
  nb::handle tensor_type;
  ArrayLibrary numpy;
  ArrayLibrary torch;
  nb::handle torch_stream;
  nb::handle torch_written;  // Tells autograd that a tensor changes.
};

inline constinit Bridge bridge;

// An interned name, which is looked up without being hashed.
class Name {
 public:
  explicit Name(const char* text) : text_(checked(PyUnicode_InternFromString(text)).release()) {}
  [[nodiscard]] nb::object of(nb::handle object) const {
    return checked(PyObject_GetAttr(object.ptr(), text_.ptr()));
  }
  [[nodiscard]] nb::object call_on(nb::handle object) const {
    return checked(PyObject_CallMethodNoArgs(object.ptr(), text_.ptr()));
  }

 private:
  nb::handle text_;
};

inline nb::object look_up(nb::handle table, nb::handle key) {
  return checked(or_sleep([&] { return PyObject_GetItem(table.ptr(), key.ptr()); }));
}

inline std::string repr_of(nb::handle object) { return nb::repr(object).c_str(); }

[[noreturn]] inline void refuse(const std::string& message) {
  throw Error(ISOBIT_INVALID_ARGUMENT, message);
}

}  // namespace isobit::python
