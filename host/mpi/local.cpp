#include "host/mpi/local.hpp"

#include <isobit/native.h>
#include <isobit/view.h>

#include <isobit/cpp/handle.hpp>
#include <utility>

namespace isobit::mpi {
namespace {

// make(tensor) is a call of the C API that makes one.
template <class Make>
Held own(Make make) {
  Held held{{}, {new isobit_buffer{}, [](const isobit_buffer* buffer) {
                   isobit_release(*buffer);
                   delete buffer;
                 }}};
  check(make(&held.raw));
  *held.owner = held.raw.buffer;
  return held;
}

}  // namespace

Held Held::narrow(int axis, Range range) const {
  Held view = *this;
  check(isobit_view_narrow(&view.raw, axis, range.first, range.count));
  return view;
}

Held Held::transpose() const {
  Held view = *this;
  check(isobit_view_transpose(&view.raw, nullptr, 0));
  return view;
}

Held Held::broadcast(const Shape& shape) const {
  Held view = *this;
  check(isobit_view_broadcast(&view.raw, shape.data(), shape.size()));
  return view;
}

Held Held::as(Dtype dtype, const Shape& shape) const {
  return {{raw.buffer, raw.offset, contiguous_layout(dtype, shape)}, owner};
}

isobit_tensor Held::release() const {
  *owner = {};
  return raw;
}

Worker::Worker(isobit_device device, const isobit_call& call)
    : device_(device), threads_(call.threads), chunk_(call.chunk) {
  isobit_native_info native{.size = sizeof native};
  const isobit_status status = isobit_describe_native(device, &native);
  if (status != ISOBIT_UNSUPPORTED) check(status);
  is_host_ = status == ISOBIT_OK && std::string_view(native.api) == "host";
}

Held Worker::borrow(const isobit_tensor& tensor) const {
  // The host checks the device and the bounds of a constant input as it prepares.
  const isobit_call call{.size = sizeof call, .op = "copy", .constant_inputs = 1};
  const isobit_tensor copy{{}, 0, contiguous_layout(tensor.layout.dtype, shape_of(tensor.layout))};
  isobit_kernel kernel{};
  check(isobit_prepare(device_, &call, &tensor, 1, &copy, 1, &kernel));
  isobit_destroy_kernel(kernel);
  return {tensor};
}

Held Worker::create(Dtype dtype, const Shape& shape, const void* data) const {
  return own([&](isobit_tensor* tensor) {
    return isobit_create_tensor(device_, dtype, shape.data(), shape.size(), data, tensor);
  });
}

Held Worker::run(const char* op, const std::vector<Held>& inputs, const Attributes& attributes,
                 Dtype dtype) const {
  const std::vector<isobit_attribute> views = views_of(attributes);
  const isobit_call call{.size = sizeof call,
                         .op = op,
                         .attributes = views.data(),
                         .attribute_count = static_cast<uint32_t>(views.size()),
                         .out_dtype = dtype,
                         .threads = threads_,
                         .chunk = chunk_};
  std::vector<isobit_tensor> raw;
  std::ranges::transform(inputs, std::back_inserter(raw), &Held::raw);
  return own([&](isobit_tensor* output) {
    return isobit_run(device_, &call, raw.data(), raw.size(), output, 1);
  });
}

Held Worker::cast(const Held& tensor, Dtype dtype) const {
  return tensor.dtype() == dtype ? tensor : run("cast", {tensor}, {}, dtype);
}

std::byte* host_address(const Held& tensor, int64_t element) {
  void* start = nullptr;
  check(isobit_native_memory(tensor.raw.buffer, "host", &start));
  return static_cast<std::byte*>(start) + tensor.raw.offset +
         element * element_bytes(tensor.dtype());
}

void read(const Held& tensor, Range elements, void* target) {
  const Range bytes = in_bytes(elements, element_bytes(tensor.dtype()));
  if (bytes.count > 0)
    check(isobit_read(tensor.raw.buffer, tensor.raw.offset + bytes.first, target, bytes.count));
}

void write(const Held& tensor, Range elements, const void* source) {
  const Range bytes = in_bytes(elements, element_bytes(tensor.dtype()));
  check(isobit_write(tensor.raw.buffer, tensor.raw.offset + bytes.first, source, bytes.count));
}

Window::Window(const Worker& worker, Held tensor, int64_t most_elements)
    : tensor_(std::move(tensor)), bytes_(element_bytes(tensor_.dtype())) {
  const int64_t elements = element_count(tensor_.raw.layout);
  if (worker.is_host() && elements > 0) {
    address_ = host_address(tensor_, 0);
  } else {
    staging_ = allocate(std::min(elements, most_elements) * bytes_);
  }
}

Layout infer(const isobit_call& call, std::span<const Held> inputs) {
  std::vector<Layout> layouts;
  for (const Held& input : inputs) layouts.push_back(input.raw.layout);
  Layout output{};
  check(isobit_infer(&call, layouts.data(), layouts.size(), &output, 1));
  return output;
}

}  // namespace isobit::mpi
