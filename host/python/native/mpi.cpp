// The calls of <isobit/mpi.h>. Their library is loaded on first use, since it links MPI.
#include <dlfcn.h>
#include <isobit/mpi.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include <bit>

#include "host/python/native/bindings.hpp"
#include "host/python/native/keywords.hpp"

namespace isobit::python {
namespace {

// Whatever can fail on one rank alone has happened once this is made.
struct Collective {
  std::string op;
  Settings settings;
  Place* place;
  std::vector<Tensor> inputs;
};

void* mpi_library = nullptr;

void load_mpi(const std::string& file) {
  mpi_library = dlopen(file.c_str(), RTLD_NOW | RTLD_LOCAL);
  if (mpi_library == nullptr) throw Error(ISOBIT_UNSUPPORTED, dlerror());
}

template <class Function>
Function* mpi_function(const char* name) {
  return reinterpret_cast<Function*>(dlsym(mpi_library, name));
}

void check_mpi(isobit_status status) {
  if (status != ISOBIT_OK)
    throw Error(status, mpi_function<decltype(isobit_mpi_last_error)>("isobit_mpi_last_error")());
}

// A pointer in Open MPI, and an integer in MPICH.
template <class Comm = MPI_Comm>
Comm comm_of(uintptr_t handle) {
  if constexpr (std::is_pointer_v<Comm>) {
    return std::bit_cast<Comm>(handle);
  } else {
    return static_cast<Comm>(handle);
  }
}

Collective make_collective(const isobit_op_info& op, const std::vector<View>& inputs,
                           const nb::dict& keywords) {
  Collective made{op.name, read_keywords(op, keywords).value().settings, inputs.at(0).place};
  for (const View& input : inputs) made.inputs.push_back(input.tensor);
  return made;
}

// A split of 0 stands for an allreduce.
View run_collective(const Collective& collective, uintptr_t handle, isobit_mpi_split split) {
  const Device& device = collective.place->device();
  const std::vector<isobit_tensor> inputs = detail::raw_tensors(collective.inputs);
  isobit_tensor result{};
  const WithoutGil released;
  detail::with_call(collective.op, collective.settings, [&](const isobit_call* call) {
    check_mpi(split == 0 ? mpi_function<decltype(isobit_mpi_allreduce)>("isobit_mpi_allreduce")(
                               comm_of(handle), device.raw(), call, inputs.data(), &result)
                         : mpi_function<decltype(isobit_mpi_matmul)>("isobit_mpi_matmul")(
                               comm_of(handle), device.raw(), call, split, inputs.data(),
                               inputs.size(), &result));
    return ISOBIT_OK;
  });
  return {collective.place, Tensor(device.handle(), result)};
}

void fail_together(uintptr_t handle, isobit_status status, const std::string& message) {
  const WithoutGil released;
  check_mpi(mpi_function<decltype(isobit_mpi_fail)>("isobit_mpi_fail")(comm_of(handle), status,
                                                                       message.c_str()));
}

}  // namespace

void bind_mpi(nb::module_& module) {
  nb::class_<Collective>(module, "Collective").def("run", run_collective);
  module.def("load_mpi", load_mpi);
  module.def("make_collective", make_collective);
  module.def("fail_together", fail_together);
}

}  // namespace isobit::python
