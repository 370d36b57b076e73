#include <isobit/native.h>

#include "host/view.hpp"

// The layout that DLPack keeps throughout its version 1. Distributions still ship headers of 0.x.
struct DLManagedTensorVersioned {
  uint32_t major;
  uint32_t minor;
  void* owner;
  void (*deleter)(DLManagedTensorVersioned* self);
  uint64_t flags;
  void* data;
  int32_t device_type;
  int32_t device_id;
  int32_t rank;
  uint8_t code;
  uint8_t bits;
  uint16_t lanes;
  int64_t* shape;
  int64_t* strides;
  uint64_t byte_offset;
};

namespace isobit::host {
namespace {

constexpr uint64_t read_only_flag = 1;
constexpr uint64_t padded_flag = 4;  // Elements of under 8 bits take a byte each.
constexpr int32_t cpu_type = 1;
constexpr int32_t pinned_type = 3;

Layout layout_of(const DLManagedTensorVersioned& given) {
  const Dtype dtype = isobit_dtype_of_dlpack(given.code, given.bits, given.lanes);
  if (dtype == ISOBIT_NO_DTYPE || (given.bits < 8 && (given.flags & padded_flag) != 0)) {
    fail(ISOBIT_UNSUPPORTED, "no dtype has the code {}, {} packed bits and {} lane(s)", given.code,
         given.bits, given.lanes);
  }
  if (given.rank < 0) invalid("its rank is {}", given.rank);
  const auto rank = static_cast<uint32_t>(given.rank);
  check_rank(rank);
  Layout layout = contiguous_layout(dtype, required_list(given.shape, rank, "its shape"));
  if (given.strides != nullptr) std::copy_n(given.strides, rank, layout.strides);
  return layout;
}

View view_of(const std::shared_ptr<Device>& device, const DLManagedTensorVersioned& given) {
  if (given.major != 1) {
    fail(ISOBIT_UNSUPPORTED, "its version is {}.{}, but isobit takes 1.x", given.major,
         given.minor);
  }
  const isobit_native_info& native = device->native_info();
  const bool is_here =
      native.dlpack_type == cpu_type
          ? given.device_type == cpu_type || given.device_type == pinned_type
          : given.device_type == native.dlpack_type && given.device_id == native.dlpack_id;
  if (!is_here || native.dlpack_type == 0) {
    invalid("it is on device {} of type {}, but {} is device {} of type {}", given.device_id,
            given.device_type, device->id(), native.dlpack_id, native.dlpack_type);
  }
  const Layout layout = layout_of(given);
  const Extent extent = check_layout(layout);
  if (extent.end == 0) return {Buffer::wrap(device, nullptr, 0), 0, layout};
  if (given.data == nullptr) invalid("its data is NULL");
  if (given.byte_offset > INT64_MAX / 2) invalid("its offset is {}", given.byte_offset);
  // An object is wrapped from its start, and addresses from the lowest element.
  const auto offset = static_cast<int64_t>(given.byte_offset);
  const int64_t start = (native.flags & ISOBIT_NATIVE_ADDRESSES) != 0 ? offset + extent.begin : 0;
  View view{Buffer::wrap(device, static_cast<std::byte*>(given.data) + start,
                         static_cast<uint64_t>(offset + extent.end - start)),
            static_cast<uint64_t>(offset - start), layout};
  view.buffer->is_read_only = (given.flags & read_only_flag) != 0;
  check_bounds(view, extent);
  return view;
}

struct Export {
  View view;
  DLManagedTensorVersioned managed{};
};

DLManagedTensorVersioned* export_of(View view) {
  check_bounds(view, check_layout(view.layout));
  const isobit_native_info& native = view.buffer->device->native_info();
  if (native.dlpack_type == 0) {
    fail(ISOBIT_UNSUPPORTED, "DLPack has no type for {}", view.buffer->device->id());
  }
  auto* const handle = static_cast<std::byte*>(view.buffer->share());
  // Many consumers ignore the offset, so an address includes it.
  const uint64_t included = (native.flags & ISOBIT_NATIVE_ADDRESSES) != 0 ? view.offset : 0;
  auto* const made = new Export{std::move(view)};
  Layout& layout = made->view.layout;
  made->managed = {
      .major = 1,
      .minor = 1,
      .owner = made,
      .deleter = [](DLManagedTensorVersioned* self) { delete static_cast<Export*>(self->owner); },
      .flags = made->view.buffer->is_read_only ? read_only_flag : 0,
      .data = handle + included,
      .device_type = native.dlpack_type,
      .device_id = native.dlpack_id,
      .rank = static_cast<int32_t>(layout.rank),
      .code = static_cast<uint8_t>(describe(layout.dtype).dlpack_code),
      .bits = static_cast<uint8_t>(describe(layout.dtype).bits),
      .lanes = 1,
      .shape = layout.shape,
      .strides = layout.strides,
      .byte_offset = made->view.offset - included};
  return &made->managed;
}

}  // namespace
}  // namespace isobit::host

using namespace isobit::host;

isobit_status isobit_from_dlpack(isobit_device device, DLManagedTensorVersioned* managed,
                                 isobit_tensor* tensor) {
  return guarded([&] {
    isobit_tensor& result = required(tensor, "tensor");
    const View view = in_context("the DLPack tensor", [&] {
      return view_of(find_handle<Device>(device.handle), required(managed, "it"));
    });
    result = view.publish();
    view.buffer->memory.at_end(
        [](void* context) {
          auto* const owned = static_cast<DLManagedTensorVersioned*>(context);
          if (owned->deleter != nullptr) owned->deleter(owned);
        },
        managed);
  });
}

isobit_status isobit_to_dlpack(const isobit_tensor* tensor, DLManagedTensorVersioned** managed) {
  return guarded([&] {
    DLManagedTensorVersioned*& result = required(managed, "managed");
    result = export_of(View::of(required(tensor, "tensor")));
  });
}
