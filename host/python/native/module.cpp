// The extension isobit._native. Its devices, the dtypes and the plugins are bound here.
#include <dlfcn.h>
#include <nanobind/stl/map.h>
#include <nanobind/stl/string.h>

#include <cstring>

#include "host/python/native/bindings.hpp"
#include "host/python/native/bridge.hpp"
#include "host/python/native/place.hpp"

namespace isobit::python {
namespace {

void translate(const std::exception_ptr& thrown, void* /*payload*/) {
  try {
    std::rethrow_exception(thrown);
  } catch (const Error& error) {
    const nb::object message =
        nb::steal(PyUnicode_DecodeUTF8(error.what(), std::strlen(error.what()), "replace"));
    PyErr_SetObject(look_up(bridge.errors, nb::int_(error.status())).ptr(), message.ptr());
  }
}

void connect_package(nb::handle errors, nb::handle devices, nb::handle codes, nb::handle tensor) {
  bridge.errors = errors.inc_ref();
  bridge.devices = devices.inc_ref();
  bridge.codes = codes.inc_ref();
  bridge.tensor_type = tensor.inc_ref();
}

void connect_numpy(nb::handle type, nb::handle codes, nb::handle dtypes, nb::handle empty) {
  bridge.numpy = {type.inc_ref(), {}, codes.inc_ref(), dtypes.inc_ref(), empty.inc_ref()};
}

void connect_torch(nb::handle type, nb::handle parameter, nb::handle codes, nb::handle dtypes,
                   nb::handle empty, nb::handle stream, nb::handle written) {
  bridge.torch = {type.inc_ref(), parameter.inc_ref(), codes.inc_ref(), dtypes.inc_ref(),
                  empty.inc_ref()};
  bridge.torch_stream = stream.inc_ref();
  bridge.torch_written = written.inc_ref();
}

nb::list list_dtypes() {
  nb::list all;
  for (Dtype dtype = 1; isobit_describe_dtype(dtype) != nullptr; ++dtype) {
    all.append(
        nb::make_tuple(describe(dtype).name, describe(dtype).numpy_name, describe(dtype).bits));
  }
  return all;
}

nb::list list_devices() {
  const PluginList plugins = [] {
    const WithoutGil released;
    return list_plugins();
  }();
  nb::list all;
  for (const isobit_plugin_info* plugin : plugins.loaded) {
    for (uint32_t index = 0; index < plugin->device_count; ++index) {
      const isobit_device_info& info = *plugin->devices[index];
      all.append(nb::make_tuple(device_id(*plugin, index), plugin->name, info.name, info.vendor,
                                info.type, info.driver));
    }
  }
  return all;
}

std::string load_plugin_file(const std::string& path) {
  const WithoutGil released;
  return load_plugin(path).name;
}

std::string library_path() {
  Dl_info library{};
  dladdr(reinterpret_cast<void*>(&isobit_version), &library);
  return library.dli_fname;
}

void bind_devices(nb::module_& module) {
  nb::class_<Place>(module, "Device", "An open device; `isobit.open` makes one.")
      .def_prop_ro(
          "id", [](const Place& place) { return place.device().id(); }, "Such as 'cuda:0'.")
      .def_prop_ro(
          "name", [](const Place& place) { return place.device().info().name; }, "The hardware.")
      .def("trim", &Place::trim, "Frees the kernels and memory that are kept only for speed.")
      .def("__repr__",
           [](const Place& place) { return "<isobit.Device " + place.device().id() + ">"; })
      .def_prop_ro("_dlpack",
                   [](const Place& place) {
                     return nb::make_tuple(place.native().dlpack_type, place.native().dlpack_id);
                   })
      .def("_arrivals", &Place::arrivals)
      .def("_await_arrivals", &Place::await_arrivals)
      .def("_finish", &Place::finish);
  // Tensors point to it without owning it, so it is never destroyed.
  module.def(
      "open", [](const std::string& id, const Options& options) { return new Place(id, options); },
      nb::rv_policy::reference);
  module.def("list_devices", list_devices);
  module.def("load_plugin", load_plugin_file);
}

}  // namespace
}  // namespace isobit::python

NB_MODULE(_native, module) {
  using namespace isobit::python;
  // What the bridge holds is left to the end of the process.
  nb::set_leak_warnings(false);
  nb::register_exception_translator(translate);
  module.attr("version") = isobit_version();
  module.def("connect_package", connect_package);
  module.def("connect_numpy", connect_numpy);
  module.def("connect_torch", connect_torch);
  module.def("find_dtype", isobit::find_dtype);
  module.def("list_dtypes", list_dtypes);
  module.def("library_path", library_path);
  bind_devices(module);
  bind_views(module);
  bind_calls(module);
  bind_dlpack(module);
  bind_sparse(module);
#ifdef ISOBIT_HAS_MPI
  bind_mpi(module);
#endif
}
