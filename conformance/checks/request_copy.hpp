// The ABI's structs as a host of another age would pass them.
#pragma once

#include <isobit/plugin.h>

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstring>
#include <span>
#include <vector>

namespace isobit::conformance {

enum class Age : uint8_t { current, older, newer };

// The least that a host passes. One that knows the sparse ops gives them their pattern.
inline uint32_t older_size(const isobit_request& request) {
  return request.pattern != nullptr ? sizeof request : offsetof(isobit_request, constants);
}
inline uint32_t older_size(const isobit_arguments&) { return offsetof(isobit_arguments, queue); }
inline uint32_t older_size(const isobit_pattern& pattern) { return sizeof pattern; }

// An older struct lacks its last fields. What lies past `size` is rubbish.
template <class T>
struct Aged {
  Aged(const T& original, Age age) : value(original) {
    later_fields.fill(rubbish);
    if (age == Age::newer) value.size = sizeof *this;
    if (age != Age::older) return;
    value.size = older_size(original);
    std::memset(reinterpret_cast<char*>(&value) + value.size, rubbish, sizeof(T) - value.size);
  }

  static constexpr uint8_t rubbish = 0xA5;
  T value;
  std::array<uint8_t, 64> later_fields;
};

// A request that owns all that it points to, so that it can be wiped once `prepare` has returned.
class RequestCopy {
 public:
  RequestCopy(isobit_request request, Age age) {
    request.op = keep_text(request.op);
    request.inputs = keep(request.inputs, request.input_count);
    request.outputs = keep(request.outputs, request.output_count);
    request.constants = keep(request.constants, request.input_count);
    isobit_attribute* attributes = keep(request.attributes, request.attribute_count);
    for (isobit_attribute& attribute : std::span(attributes, request.attribute_count)) {
      const size_t width = attribute.type == ISOBIT_ATTRIBUTE_TEXT ? 1 : sizeof(int64_t);
      attribute.name = keep_text(attribute.name);
      attribute.values = keep(static_cast<const char*>(attribute.values), attribute.count * width);
    }
    request.attributes = attributes;
    if (request.pattern != nullptr) {
      isobit_pattern pattern = *request.pattern;
      pattern.columns = keep(pattern.columns, pattern.offsets[pattern.rows]);
      pattern.offsets = keep(pattern.offsets, pattern.rows + 1);
      const Aged aged_pattern(pattern, age);
      request.pattern = &keep(&aged_pattern, 1)->value;
    }
    const Aged aged(request, age);
    request_ = &keep(&aged, 1)->value;
  }
  RequestCopy(const RequestCopy&) = delete;
  RequestCopy& operator=(const RequestCopy&) = delete;

  [[nodiscard]] const isobit_request* get() const { return request_; }
  void wipe() {
    for (std::vector<std::byte>& block : blocks_) std::ranges::fill(block, std::byte{});
  }

 private:
  template <class T>
  T* keep(const T* first, size_t count) {
    const std::span bytes = std::as_bytes(std::span(first, count));
    return reinterpret_cast<T*>(blocks_.emplace_back(bytes.begin(), bytes.end()).data());
  }
  const char* keep_text(const char* text) { return keep(text, std::strlen(text) + 1); }

  std::vector<std::vector<std::byte>> blocks_;
  const isobit_request* request_;
};

}  // namespace isobit::conformance
