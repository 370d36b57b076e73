// Leaving the interpreter, and coming back to it.
#pragma once

#include <cxxabi.h>
#include <nanobind/nanobind.h>
#include <unistd.h>

namespace isobit::python {

namespace nb = nanobind;

// Python ends a daemon thread that asks for the GIL at exit by unwinding it, and that aborts the
// process in a destructor or a handler. Such a thread sleeps instead, as it does from Python 3.14.
template <class Enter>
auto or_sleep(Enter enter) {
  try {
    return enter();
  } catch (abi::__forced_unwind&) {
    for (;;) pause();
  }
}

class WithoutGil {
 public:
  WithoutGil() = default;
  WithoutGil(const WithoutGil&) = delete;
  WithoutGil& operator=(const WithoutGil&) = delete;
  ~WithoutGil() {
    or_sleep([&] { PyEval_RestoreThread(state_); });
  }

 private:
  PyThreadState* state_ = PyEval_SaveThread();
};

class WithGil {
 public:
  WithGil() = default;
  WithGil(const WithGil&) = delete;
  WithGil& operator=(const WithGil&) = delete;
  ~WithGil() { PyGILState_Release(state_); }

 private:
  PyGILState_STATE state_ = or_sleep(PyGILState_Ensure);
};

// Takes what a function of Python's C API returned.
inline nb::object checked(PyObject* result) {
  if (result == nullptr) throw nb::python_error();
  return nb::steal(result);
}

template <class... Arguments>
nb::object call_python(nb::handle function, const Arguments&... arguments) {
  return checked(or_sleep(
      [&] { return PyObject_CallFunctionObjArgs(function.ptr(), arguments.ptr()..., nullptr); }));
}

}  // namespace isobit::python
