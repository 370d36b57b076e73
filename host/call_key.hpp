#pragma once

#include <isobit/call.h>

#include <boost/container/small_vector.hpp>
#include <span>
#include <string_view>

#include "host/view.hpp"

namespace isobit::host {

// Bytes that are equal for two calls only if one kernel serves both. The call need not be valid,
// but has passed read_call.
class CallKey {
 public:
  CallKey(const isobit_call& call, std::span<const View> inputs, size_t output_count);
  [[nodiscard]] std::string_view text() const { return {bytes_.data(), bytes_.size()}; }

 private:
  void append(const void* first, size_t count);

  boost::container::small_vector<char, 512> bytes_;
};

}  // namespace isobit::host
