// DLPack's capsules, with and without a version.
#include <dlfcn.h>
#include <nanobind/ndarray.h>

#include "host/python/native/bindings.hpp"
#include "host/python/native/bridge.hpp"
#include "host/python/native/place.hpp"

namespace isobit::python {
namespace {

struct Versioned {
  static constexpr const char* name = "dltensor_versioned";
  static constexpr uint64_t read_only = 1;

  uint32_t major = 1;
  uint32_t minor = 1;
  void* owner = nullptr;
  void (*deleter)(Versioned*) = nullptr;
  uint64_t flags = 0;
  nb::dlpack::dltensor tensor;
};

struct Unversioned {
  static constexpr const char* name = "dltensor";

  nb::dlpack::dltensor tensor;
  void* owner = nullptr;
  void (*deleter)(Unversioned*) = nullptr;
};

template <class Managed>
void delete_managed(Managed* managed) {
  if (managed->deleter != nullptr) managed->deleter(managed);
}

// A consumer frees a tensor without waiting for its own work on it, and the pool would hand the
// memory out again. Its stream may be gone by then, so this waits for them all, as cudaFree does.
void await_context(void* context) {
  static void* const driver = dlopen("libcuda.so.1", RTLD_NOW | RTLD_NOLOAD);
  const auto push = reinterpret_cast<int (*)(void*)>(dlsym(driver, "cuCtxPushCurrent_v2"));
  const auto synchronize = reinterpret_cast<int (*)()>(dlsym(driver, "cuCtxSynchronize"));
  const auto pop = reinterpret_cast<int (*)(void**)>(dlsym(driver, "cuCtxPopCurrent_v2"));
  if (push == nullptr || synchronize == nullptr || pop == nullptr || push(context) != 0) return;
  synchronize();
  pop(&context);
}

struct Loan {
  Versioned* managed;
  void* cuda_context;
  pid_t process = getpid();
};

template <class Managed>
nb::object capsule_of(const Loan& loan) {
  auto* const managed = new Managed;
  managed->tensor = loan.managed->tensor;
  managed->owner = new Loan(loan);
  managed->deleter = [](Managed* self) {
    const std::unique_ptr<Loan> ended(static_cast<Loan*>(self->owner));
    if (ended->cuda_context != nullptr && ended->process == getpid()) {
      await_context(ended->cuda_context);
    }
    delete_managed(ended->managed);
    delete self;
  };
  if constexpr (std::is_same_v<Managed, Versioned>) managed->flags = loan.managed->flags;
  return checked(PyCapsule_New(managed, Managed::name, [](PyObject* capsule) {
    // A consumer renames the capsule when it takes over.
    if (PyCapsule_IsValid(capsule, Managed::name) == 0) return;
    delete_managed(static_cast<Managed*>(PyCapsule_GetPointer(capsule, Managed::name)));
  }));
}

nb::object export_view(const View& view, bool has_version) {
  const isobit_native_info& native = view.place->native();
  const Loan loan{reinterpret_cast<Versioned*>(to_dlpack(view.tensor)),
                  native.dlpack_type == Place::dlpack_cuda ? native.context : nullptr};
  if (has_version) return capsule_of<Versioned>(loan);
  if ((loan.managed->flags & Versioned::read_only) == 0) return capsule_of<Unversioned>(loan);
  delete_managed(loan.managed);
  throw nb::buffer_error("the tensor is read-only, which DLPack cannot say before version 1");
}

View import_capsule(Place& place, nb::handle capsule) {
  const auto take = [&](Versioned* managed, const char* used_name) {
    View view{&place,
              from_dlpack(place.device(), reinterpret_cast<DLManagedTensorVersioned*>(managed))};
    PyCapsule_SetName(capsule.ptr(), used_name);
    return view;
  };
  if (PyCapsule_IsValid(capsule.ptr(), Versioned::name) != 0) {
    return take(static_cast<Versioned*>(PyCapsule_GetPointer(capsule.ptr(), Versioned::name)),
                "used_dltensor_versioned");
  }
  if (PyCapsule_IsValid(capsule.ptr(), Unversioned::name) == 0) {
    refuse("__dlpack__ returned " + repr_of(capsule) + ", which is no unused DLPack capsule");
  }
  auto* const old =
      static_cast<Unversioned*>(PyCapsule_GetPointer(capsule.ptr(), Unversioned::name));
  auto managed = std::make_unique<Versioned>();
  managed->tensor = old->tensor;
  managed->owner = old;
  managed->deleter = [](Versioned* self) {
    delete_managed(static_cast<Unversioned*>(self->owner));
    delete self;
  };
  View view = take(managed.get(), "used_dltensor");
  std::ignore = managed.release();
  return view;
}

}  // namespace

void bind_dlpack(nb::module_& module) {
  module.def("to_dlpack", export_view);
  module.def("from_dlpack", import_capsule);
}

}  // namespace isobit::python
