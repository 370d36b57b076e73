#include "plugins/level_zero/tests/driver/memory.hpp"

#include <sys/mman.h>

#include <bit>
#include <cstring>
#include <map>

namespace isobit::test_driver {
namespace {

auto& by_address = *new std::map<const void*, Allocation*>;
uint64_t bytes_in_use = 0;

bool relaxes_size(const ze_device_mem_alloc_desc_t& description) {
  if (description.pNext == nullptr) return false;
  const auto* relaxed =
      static_cast<const ze_relaxed_allocation_limits_exp_desc_t*>(description.pNext);
  require_type(relaxed, ZE_STRUCTURE_TYPE_RELAXED_ALLOCATION_LIMITS_EXP_DESC);
  require(model().relaxed != 0, "only a listed extension may be used");
  return (relaxed->flags & ZE_RELAXED_ALLOCATION_LIMITS_EXP_FLAG_MAX_SIZE) != 0;
}

void allocate(ze_context_handle_t context, const ze_device_mem_alloc_desc_t* description,
              size_t bytes, size_t alignment, ze_device_handle_t device, void** address) {
  require_type(description, ZE_STRUCTURE_TYPE_DEVICE_MEM_ALLOC_DESC);
  require_device(device);
  require(std::popcount(alignment) <= 1, "an alignment must be a power of two",
          ZE_RESULT_ERROR_UNSUPPORTED_ALIGNMENT);
  require((relaxes_size(*description) || bytes < model().buffer) && bytes > 0,
          "a size must lie between 0 and maxMemAllocSize", ZE_RESULT_ERROR_UNSUPPORTED_SIZE);
  if (bytes > model().memory - bytes_in_use) throw Failure{ZE_RESULT_ERROR_OUT_OF_DEVICE_MEMORY};
  *address = (new Allocation(Object::at<Context>(context), bytes, false))->address();
}

void allocate_host(ze_context_handle_t context, const ze_host_mem_alloc_desc_t* description,
                   size_t bytes, size_t, void** address) {
  require_type(description, ZE_STRUCTURE_TYPE_HOST_MEM_ALLOC_DESC);
  require(bytes > 0, "a size must not be 0", ZE_RESULT_ERROR_UNSUPPORTED_SIZE);
  if (bytes >= model().buffer) throw Failure{ZE_RESULT_ERROR_UNSUPPORTED_SIZE};
  *address = (new Allocation(Object::at<Context>(context), bytes, true))->address();
}

void find_range(ze_context_handle_t context, const void* address, void** base, size_t* size) {
  const Allocation* memory = Allocation::holding(address);
  if (memory == nullptr || memory->context() != &Object::at<Context>(context)) {
    throw Failure{ZE_RESULT_ERROR_UNKNOWN};
  }
  *base = memory->address();
  *size = memory->size();
}

void release(ze_context_handle_t context, void* address) {
  const auto found = by_address.find(address);
  require(found != by_address.end() && found->second->context() == &Object::at<Context>(context),
          "memory is freed once, by its start, in its own context");
  found->second->destroy();
}

}  // namespace

Allocation::Allocation(Context& context, size_t bytes, bool is_host)
    : Object(&context),
      size_(bytes),
      bytes_(static_cast<std::byte*>(clSVMAlloc(pocl().context, CL_MEM_READ_WRITE, bytes, 0))),
      address_(is_host ? bytes_
                       : static_cast<std::byte*>(
                             mmap(nullptr, bytes, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0))) {
  if (address_ == MAP_FAILED || bytes_ == nullptr)
    throw Failure{ZE_RESULT_ERROR_OUT_OF_HOST_MEMORY};
  std::memset(bytes_, 0xA5, bytes);
  by_address[address_] = this;
  bytes_in_use += bytes;
}

Allocation::~Allocation() {
  bytes_in_use -= size_;
  by_address.erase(address_);
  if (address_ != bytes_) munmap(address_, size_);
  clSVMFree(pocl().context, bytes_);
}

Allocation* Allocation::holding(const void* address) {
  auto after = by_address.upper_bound(address);
  if (after == by_address.begin()) return nullptr;
  Allocation* candidate = (--after)->second;
  return std::less<const void*>()(address, candidate->address_ + candidate->size_) ? candidate
                                                                                   : nullptr;
}

std::byte* Allocation::bytes_at(const void* address, size_t count) const {
  const auto offset = static_cast<size_t>(static_cast<const std::byte*>(address) - address_);
  require(count <= size_ - offset, "a copy must stay inside its allocation");
  return bytes_ + offset;
}

}  // namespace isobit::test_driver

using namespace isobit::test_driver;

ze_result_t zeGetMemProcAddrTable(ze_api_version_t, ze_mem_dditable_t* table) {
  return give(table, {.pfnAllocDevice = entry<allocate>,
                      .pfnAllocHost = entry<allocate_host>,
                      .pfnFree = entry<release>,
                      .pfnGetAddressRange = entry<find_range>});
}
