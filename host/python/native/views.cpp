// Making, viewing and reading tensors.
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include "host/python/native/bindings.hpp"
#include "host/python/native/host_bytes.hpp"
#include "host/python/native/place.hpp"

namespace isobit::python {
namespace {

template <Tensor (Tensor::*change)(const Shape&) const>
View changed(const View& view, const Shape& values) {
  return {view.place, (view.tensor.*change)(values)};
}

View narrowed(const View& view, int64_t axis, int64_t start, int64_t length) {
  return {view.place, view.tensor.narrow(axis, start, length)};
}

// For NumPy, whose DLPack lacks the types of ml_dtypes.
View reinterpreted(const View& view, Dtype dtype) {
  Layout layout = view.tensor.layout();
  layout.dtype = dtype;
  return {view.place, view.tensor.view(layout, view.tensor.raw().offset)};
}

View uploaded(Place& place, Dtype dtype, const Shape& shape, nb::handle source) {
  const HostBytes data(source);
  const WithoutGil released;
  return {&place, place.device().upload(dtype, data.bytes(), shape)};
}

void read_into(const View& view, nb::handle target) {
  const HostBytes data(target, PyBUF_WRITABLE);
  const WithoutGil released;
  check(isobit_read_tensor(&view.tensor.raw(), data.bytes().data(), data.bytes().size()));
}

std::string digest_of(const View& view) {
  const WithoutGil released;
  return digest_text(view.tensor.digest());
}

}  // namespace

void bind_views(nb::module_& module) {
  nb::class_<View>(module, "View")
      .def_ro("device", &View::place, nb::rv_policy::reference)
      .def_prop_ro("dtype", [](const View& view) { return view.tensor.dtype(); })
      .def_prop_ro("shape", [](const View& view) { return view.tensor.shape(); })
      .def("narrow", narrowed)
      .def("transpose", changed<&Tensor::transpose>)
      .def("broadcast", changed<&Tensor::broadcast>)
      .def("reshape", changed<&Tensor::reshape>)
      .def("reinterpret", reinterpreted)
      .def("read_into", read_into)
      .def("digest", digest_of);
  module.def("upload", uploaded);
  module.def("empty", [](Place& place, Dtype dtype, const Shape& shape) {
    return View{&place, place.device().empty(dtype, shape)};
  });
}

}  // namespace isobit::python
