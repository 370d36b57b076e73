#include "host/call_key.hpp"

#include <array>

namespace isobit::host {

CallKey::CallKey(const isobit_call& call, std::span<const View> inputs, size_t output_count) {
  const std::array<uint64_t, 7> settings{call.mode,           call.out_dtype, call.threads,
                                         call.chunk,          inputs.size(),  output_count,
                                         call.attribute_count};
  append(settings.data(), sizeof settings);
  append(call.op, std::strlen(call.op) + 1);
  for (const View& input : inputs) {
    const Layout& layout = input.layout;
    const size_t axes = std::min<size_t>(layout.rank, ISOBIT_MAX_RANK) * sizeof(int64_t);
    append(&layout, offsetof(Layout, shape) + axes);
    append(layout.strides, axes);
  }
  for (const isobit_attribute& attribute : std::span(call.attributes, call.attribute_count)) {
    append(attribute.name, std::strlen(attribute.name) + 1);
    const std::array form{attribute.type, attribute.count};
    append(form.data(), sizeof form);
    // The catalogue refuses any other type, and a list where it takes one value.
    const bool is_list =
        attribute.type == ISOBIT_ATTRIBUTE_INTEGERS || attribute.type == ISOBIT_ATTRIBUTE_REALS;
    const bool is_single =
        attribute.type == ISOBIT_ATTRIBUTE_FLAG || attribute.type == ISOBIT_ATTRIBUTE_UNSIGNED;
    if (is_list || (is_single && attribute.count == 1)) {
      append(attribute.values, attribute.count * sizeof(int64_t));
    }
    if (attribute.type == ISOBIT_ATTRIBUTE_TEXT) append(attribute.values, attribute.count);
  }
}

void CallKey::append(const void* first, size_t count) {
  if (count == 0) return;
  const size_t used = bytes_.size();
  bytes_.resize(used + count, boost::container::default_init);
  std::memcpy(&bytes_[used], first, count);
}

}  // namespace isobit::host
