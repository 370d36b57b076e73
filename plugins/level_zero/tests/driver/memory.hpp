// Allocations. The device's have addresses in pages that nothing may touch; the bytes are PoCL's.
#pragma once

#include "plugins/level_zero/tests/driver/driver.hpp"

namespace isobit::test_driver {

class Allocation : public Object {
 public:
  Allocation(Context& context, size_t bytes, bool is_host);
  ~Allocation() override;

  // NULL for memory that the driver did not allocate.
  static Allocation* holding(const void* address);

  [[nodiscard]] void* address() const { return address_; }
  [[nodiscard]] size_t size() const { return size_; }
  // Where the bytes at an address really are.
  [[nodiscard]] std::byte* bytes_at(const void* address, size_t count) const;

 private:
  size_t size_;
  std::byte* bytes_;
  std::byte* address_;
};

}  // namespace isobit::test_driver
