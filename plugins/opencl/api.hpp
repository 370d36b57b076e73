// OpenCL's objects as RAII handles, its error codes as exceptions, and its queries as values.
#pragma once

#ifndef CL_TARGET_OPENCL_VERSION
#define CL_TARGET_OPENCL_VERSION 120
#endif
#include <CL/cl.h>

#include <isobit/cpp/error.hpp>
#include <string>
#include <string_view>
#include <type_traits>

#include "plugins/gpu/handle.hpp"

namespace isobit::opencl {

// `action` completes "cannot ...".
void check(cl_int result, std::string_view action);

// The same for how work has ended. Drivers name a faulting kernel in many ways.
void check_ending(cl_int result);

using gpu::Handle;

using ContextHandle = Handle<cl_context, clReleaseContext>;
using QueueHandle = Handle<cl_command_queue, clReleaseCommandQueue>;
using MemoryHandle = Handle<cl_mem, clReleaseMemObject>;
using ProgramHandle = Handle<cl_program, clReleaseProgram>;
using EventHandle = Handle<cl_event, clReleaseEvent>;
using KernelHandle = Handle<cl_kernel, clReleaseKernel>;

// Calls a function that returns an object, and its status through its last parameter.
template <class Owner, class Function, class... Arguments>
Owner create(std::string_view action, Function function, Arguments... arguments) {
  cl_int result = CL_SUCCESS;
  Owner object(function(arguments..., &result));
  check(result, action);
  return object;
}

// Calls a clGet...Info function.
template <class T, class Function, class... Subject>
T query(Function function, Subject... subject) {
  T value{};
  if constexpr (std::is_same_v<T, std::string>) {
    size_t size = 0;
    check(function(subject..., 0, nullptr, &size), "query the driver");
    value.resize(size);
    check(function(subject..., size, value.data(), nullptr), "query the driver");
    value.resize(value.find_last_not_of(std::string_view("\0 \n", 3)) + 1);
  } else {
    // NOLINTNEXTLINE(bugprone-sizeof-expression): some values are handles.
    check(function(subject..., sizeof(T), &value, nullptr), "query the driver");
  }
  return value;
}

}  // namespace isobit::opencl
