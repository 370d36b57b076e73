// A Level Zero driver for tests, which runs SPIR-V on PoCL. The real loader loads it through
// ZE_ENABLE_ALT_DRIVERS.
//
// It is as hostile as the specification allows. The host cannot touch device memory; nothing runs
// until the host waits for it; and commands with no barrier between them run in reverse. What the
// specification forbids is refused, and named on standard error.
#pragma once

#include <level_zero/ze_ddi.h>

#include <cstdint>
#include <iostream>
#include <memory>
#include <mutex>
#include <set>
#include <string>

#include "plugins/opencl/api.hpp"

namespace isobit::test_driver {

// The device that it pretends to be. ISOBIT_TEST_DEVICE changes it, as in "f64=0 group=64".
struct Model {
  uint64_t f64 = 1;
  uint64_t subnormals = 1;
  uint64_t group = 256;
  uint64_t kernel_group = 256;  // What a kernel turns out to allow, once it is compiled.
  uint64_t local = 64 << 10;
  uint64_t grid = UINT32_MAX;
  uint64_t memory = uint64_t{4} << 30;
  uint64_t buffer = uint64_t{1} << 30;
  uint64_t relaxed = 1;   // Whether it has the extension for larger buffers.
  uint64_t compiler = 1;  // Without one, every build fails with a log.
};
const Model& model();

struct Pocl {
  cl_device_id device;
  cl_context context;
  cl_command_queue queue;
};
const Pocl& pocl();

// The queue group that runs kernels. Group 0 only copies.
constexpr uint32_t compute_ordinal = 1;

// A failure that a correct program may meet.
struct Failure {
  ze_result_t code;
};

inline void require(bool holds, const std::string& rule,
                    ze_result_t code = ZE_RESULT_ERROR_INVALID_ARGUMENT) {
  if (holds) return;
  std::cerr << "forbidden: " << rule << '\n';
  throw Failure{code};
}

template <class Struct>
void require_type(const Struct* given, ze_structure_type_t type) {
  require(given != nullptr && given->stype == type, "a struct must name its type in stype");
}

// What a handle points to. It holds its parent, which may not be destroyed first.
class Object {
 public:
  // Keeps an object from being destroyed.
  using Hold = std::shared_ptr<void>;

  explicit Object(Object* parent)
      : parent_(parent), held_(parent != nullptr ? parent->hold() : nullptr) {
    live().insert(this);
  }
  Object(const Object&) = delete;
  Object& operator=(const Object&) = delete;
  virtual ~Object() { live().erase(this); }

  [[nodiscard]] Hold hold() const { return token_; }
  [[nodiscard]] const Object* context() const {
    return parent_ == nullptr ? this : parent_->context();
  }

  template <class T>
  static T& at(void* handle) {
    auto* object = static_cast<Object*>(handle);
    T* found = live().contains(object) ? dynamic_cast<T*>(object) : nullptr;
    require(found != nullptr, "a handle must be alive, and of the right kind");
    return *found;
  }

  template <class Handle>
  Handle as() {
    return reinterpret_cast<Handle>(this);
  }

  void destroy() {
    require(token_.use_count() == 1, "an object must outlive its children and its commands",
            ZE_RESULT_ERROR_HANDLE_OBJECT_IN_USE);
    delete this;
  }

 private:
  static std::set<Object*>& live() {
    static auto* const objects = new std::set<Object*>;
    return *objects;
  }

  Object* parent_;
  Hold held_;
  Hold token_ = std::make_shared<char>();
};

struct Context : Object {
  Context() : Object(nullptr) {}
};

template <class T, class Handle>
void destroy(Handle handle) {
  Object::at<T>(handle).destroy();
}

void require_device(ze_device_handle_t device);

inline std::mutex& driver_mutex() {
  static auto* const mutex = new std::mutex;
  return *mutex;
}

// Makes a table's entry of a function that throws.
template <auto function>
struct Entry;

template <class... Arguments, void (*function)(Arguments...)>
struct Entry<function> {
  static ze_result_t call(Arguments... arguments) {
    const std::lock_guard lock(driver_mutex());
    try {
      function(arguments...);
      return ZE_RESULT_SUCCESS;
    } catch (const Failure& failure) {
      return failure.code;
    } catch (const std::exception& error) {
      std::cerr << "the test driver failed: " << error.what() << '\n';
      return ZE_RESULT_ERROR_UNKNOWN;
    }
  }
};

template <auto function>
constexpr auto entry = Entry<function>::call;

template <class Table>
ze_result_t give(Table* table, const Table& entries) {
  *table = entries;
  return ZE_RESULT_SUCCESS;
}

}  // namespace isobit::test_driver
