// Raising errors inside the host, and passing them over the C API.
#pragma once

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cstring>
#include <isobit/cpp/error.hpp>
#include <isobit/cpp/sized.hpp>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace isobit::host {

template <class... Values>
[[noreturn]] void fail(isobit_status status, fmt::format_string<Values...> text,
                       Values&&... values) {
  throw Error(status, fmt::format(text, std::forward<Values>(values)...));
}

template <class... Values>
[[noreturn]] void invalid(fmt::format_string<Values...> text, Values&&... values) {
  fail(ISOBIT_INVALID_ARGUMENT, text, std::forward<Values>(values)...);
}

// Runs `body`, and puts "context: " before the message of an error from it.
template <class Body>
decltype(auto) in_context(std::string_view context, Body body) {
  try {
    return body();
  } catch (const Error& error) {
    fail(error.status(), "{}: {}", context, error.what());
  }
}

// Keeps the message for isobit_last_error, and returns `status`.
isobit_status record_failure(isobit_status status, const char* message) noexcept;

// The body of a C API function.
template <class Body>
isobit_status guarded(Body&& body) noexcept {
  return to_status(record_failure, body);
}

template <class T>
T& required(T* pointer, const char* name) {
  if (pointer == nullptr) invalid("{} is NULL", name);
  return *pointer;
}

inline std::string_view required_text(const char* text, const char* name) {
  return &required(text, name);
}

template <class T>
std::span<T> required_list(T* first, size_t count, const char* name) {
  if (first == nullptr && count != 0) invalid("{} is NULL", name);
  return {first, count};
}

// Fills as much of the caller's struct as its `size` says that it has.
template <class T>
void write_sized(T* target, T value, const char* name) {
  const uint32_t size = required(target, name).size;
  if (size < 2 * sizeof size) invalid("{}.size is {}; set it to the struct's sizeof", name, size);
  value.size = std::min<uint32_t>(size, sizeof value);
  std::memcpy(target, &value, value.size);
}

// "unknown op 'matmal'; did you mean 'matmul'? (known: add, ...)"
std::string unknown_name(std::string_view kind, std::string_view name,
                         const std::vector<std::string>& known);

}  // namespace isobit::host
