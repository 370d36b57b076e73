// Any op by name: run at once, or prepared and launched many times.
#pragma once

#include <isobit/call.h>

#include <isobit/cpp/device.hpp>
#include <isobit/cpp/loader.hpp>
#include <string>
#include <vector>

namespace isobit {

// The fields of isobit_call but its op: {.attributes = {{"axis", 0}}, .threads = 4}.
struct Settings {
  Attributes attributes{};
  isobit_mode mode = ISOBIT_EXACT;
  Dtype out_dtype = ISOBIT_NO_DTYPE;
  uint32_t threads = 0;
  uint64_t chunk = 0;
  uint64_t constant_inputs = 0;
};

namespace detail {

// Calls `use` with the C form of a call.
template <class Use>
void with_call(const std::string& op, const Settings& settings, Use use) {
  const std::vector<isobit_attribute> attributes = views_of(settings.attributes);
  const isobit_call call{.size = sizeof call,
                         .mode = settings.mode,
                         .op = op.c_str(),
                         .attributes = attributes.data(),
                         .attribute_count = static_cast<uint32_t>(attributes.size()),
                         .out_dtype = settings.out_dtype,
                         .threads = settings.threads,
                         .reserved = 0,
                         .chunk = settings.chunk,
                         .constant_inputs = settings.constant_inputs};
  check(use(&call));
}

inline std::vector<isobit_tensor> raw_tensors(const std::vector<Tensor>& tensors) {
  std::vector<isobit_tensor> raw;
  for (const Tensor& tensor : tensors) raw.push_back(tensor.raw());
  return raw;
}

template <class T>
uint32_t count(const std::vector<T>& list) {
  return static_cast<uint32_t>(list.size());
}

// Calls isobit_run or one of its kin, which takes `subject` first.
template <class Run, class Subject>
std::vector<Tensor> run_with(Run run, Subject subject, const DeviceHandle& device,
                             const std::string& op, const std::vector<Tensor>& inputs,
                             const Settings& settings, size_t output_count) {
  std::vector<isobit_tensor> raw(output_count);
  std::vector<Tensor> outputs;
  outputs.reserve(raw.size());
  with_call(op, settings, [&](const isobit_call* call) {
    return run(subject, call, raw_tensors(inputs).data(), count(inputs), raw.data(), count(raw));
  });
  for (const isobit_tensor& output : raw) outputs.emplace_back(device, output);
  return outputs;
}

}  // namespace detail

inline std::vector<Layout> infer(const std::string& op, const std::vector<Layout>& inputs,
                                 const Settings& settings = {}) {
  std::vector<Layout> outputs(find_op(op).output_count);
  detail::with_call(op, settings, [&](const isobit_call* call) {
    return isobit_infer(call, inputs.data(), detail::count(inputs), outputs.data(),
                        detail::count(outputs));
  });
  return outputs;
}

inline std::vector<Layout> infer_from_tensors(const std::string& op,
                                              const std::vector<Tensor>& inputs,
                                              const Settings& settings = {}) {
  std::vector<Layout> outputs(find_op(op).output_count);
  detail::with_call(op, settings, [&](const isobit_call* call) {
    return isobit_infer_from_tensors(call, detail::raw_tensors(inputs).data(),
                                     detail::count(inputs), outputs.data(), detail::count(outputs));
  });
  return outputs;
}

inline std::vector<Tensor> run_all(const Device& device, const std::string& op,
                                   const std::vector<Tensor>& inputs,
                                   const Settings& settings = {}) {
  return detail::run_with(isobit_run, device.raw(), device.handle(), op, inputs, settings,
                          find_op(op).output_count);
}

// Runs an op of one output.
inline Tensor run(const Device& device, const std::string& op, const std::vector<Tensor>& inputs,
                  const Settings& settings = {}) {
  isobit_tensor output;
  detail::with_call(op, settings, [&](const isobit_call* call) {
    return isobit_run(device.raw(), call, detail::raw_tensors(inputs).data(), detail::count(inputs),
                      &output, 1);
  });
  return {device.handle(), output};
}

// The same on its first input's device.
inline Tensor run(const std::string& op, const std::vector<Tensor>& inputs,
                  const Settings& settings = {}) {
  if (inputs.empty()) throw Error(ISOBIT_INVALID_ARGUMENT, op + ": no input was given");
  return run(Device(inputs.front().device_handle()), op, inputs, settings);
}

class Kernel {
 public:
  Kernel(const Device& device, const std::string& op, const std::vector<Tensor>& inputs,
         const std::vector<Tensor>& outputs, const Settings& settings = {}) {
    isobit_kernel kernel;
    detail::with_call(op, settings, [&](const isobit_call* call) {
      return isobit_prepare(device.raw(), call, detail::raw_tensors(inputs).data(),
                            detail::count(inputs), detail::raw_tensors(outputs).data(),
                            detail::count(outputs), &kernel);
    });
    handle_ = Handle<isobit_kernel, isobit_destroy_kernel>(kernel);
  }

  [[nodiscard]] isobit_kernel raw() const { return handle_.get(); }

  void launch(const std::vector<Tensor>& inputs, const std::vector<Tensor>& outputs) const {
    check(isobit_launch(raw(), detail::raw_tensors(inputs).data(), detail::count(inputs),
                        detail::raw_tensors(outputs).data(), detail::count(outputs)));
  }

 private:
  Handle<isobit_kernel, isobit_destroy_kernel> handle_;
};

}  // namespace isobit
