// Level Zero's objects as RAII handles, its error codes as exceptions, and its queries as values.
#pragma once

#include <level_zero/ze_api.h>

#include <isobit/cpp/error.hpp>
#include <string_view>
#include <vector>

#include "plugins/gpu/handle.hpp"

namespace isobit::level_zero {

// `action` completes "cannot ...".
void check(ze_result_t result, std::string_view action);

using gpu::Handle;
using ContextHandle = Handle<ze_context_handle_t, zeContextDestroy>;
using ListHandle = Handle<ze_command_list_handle_t, zeCommandListDestroy>;
using PoolHandle = Handle<ze_event_pool_handle_t, zeEventPoolDestroy>;
using EventHandle = Handle<ze_event_handle_t, zeEventDestroy>;
using ModuleHandle = Handle<ze_module_handle_t, zeModuleDestroy>;
using LogHandle = Handle<ze_module_build_log_handle_t, zeModuleBuildLogDestroy>;
using KernelHandle = Handle<ze_kernel_handle_t, zeKernelDestroy>;

// Calls a function that returns an object through its last parameter.
template <class Owner, class Function, class... Arguments>
Owner create(std::string_view action, Function function, Arguments... arguments) {
  typename Owner::pointer object = nullptr;
  check(function(arguments..., &object), action);
  return Owner(object);
}

template <class Subject, class Properties>
Properties query(ze_result_t (*function)(Subject, Properties*), Subject subject,
                 ze_structure_type_t type) {
  Properties properties{.stype = type};
  check(function(subject, &properties), "query the driver");
  return properties;
}

// Calls a function that gives a count first, and then that many items.
template <class Item, class Function, class... Subject>
std::vector<Item> list(const Item& blank, Function function, Subject... subject) {
  uint32_t count = 0;
  check(function(subject..., &count, nullptr), "query the driver");
  std::vector<Item> items(count, blank);
  if (count > 0) check(function(subject..., &count, items.data()), "query the driver");
  items.resize(count);
  return items;
}

}  // namespace isobit::level_zero
