// Writing a plugin in C++: derive from Device and Kernel, and throw isobit::Error to fail.
//
//   struct Backend {
//     static constexpr const char* name = "mine";
//     static constexpr const char* version = "1.0";
//     static std::vector<plugin::DeviceInfo> describe();
//     // Throws ISOBIT_INVALID_ARGUMENT for an option that it does not know.
//     static std::unique_ptr<plugin::Device> open(const isobit_host& host, uint32_t index,
//                                                 const isobit::Options& options);
//   };
//   const isobit_plugin* isobit_plugin_entry(const isobit_host* host) {
//     return isobit::plugin::table<Backend>(host);
//   }
//
// For an extension, derive the device from its class in <isobit/extensions/NAME.hpp> too, and name
// that class to the table: table<Backend, plugin::Queues>(host).
#pragma once

#if __cplusplus < 202002L
#error "isobit's C++ headers need C++20; its C headers do not"
#endif

#include <isobit/extensions/bounds.h>
#include <isobit/plugin.h>

#include <algorithm>
#include <cstddef>
#include <initializer_list>
#include <isobit/cpp/attribute.hpp>
#include <isobit/cpp/layout.hpp>
#include <isobit/cpp/sized.hpp>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace isobit::plugin {

struct DeviceInfo {
  std::string name;
  std::string vendor;
  std::string type;
  std::string driver;
  uint32_t flags = 0;
};

// Valid during Device::prepare only.
class Request {
 public:
  explicit Request(const isobit_request& raw) : raw_(read_sized(&raw)) {}

  [[nodiscard]] const isobit_request& raw() const { return raw_; }
  [[nodiscard]] std::string_view op() const { return raw_.op; }
  [[nodiscard]] std::span<const Layout> inputs() const { return {raw_.inputs, raw_.input_count}; }
  [[nodiscard]] std::span<const Layout> outputs() const {
    return {raw_.outputs, raw_.output_count};
  }
  [[nodiscard]] const Layout& output() const {
    if (raw_.output_count == 0) refuse("an op with no output");
    return raw_.outputs[0];
  }

  // Each is empty if the attribute is absent, and throws if it is of another type.
  [[nodiscard]] std::span<const int64_t> integers(std::string_view name) const {
    return values<int64_t>(
        name, {ISOBIT_ATTRIBUTE_INTEGERS, ISOBIT_ATTRIBUTE_FLAG, ISOBIT_ATTRIBUTE_UNSIGNED});
  }
  [[nodiscard]] std::span<const double> reals(std::string_view name) const {
    return values<double>(name, {ISOBIT_ATTRIBUTE_REALS});
  }
  [[nodiscard]] std::string_view text(std::string_view name) const {
    const std::span<const char> bytes = values<char>(name, {ISOBIT_ATTRIBUTE_TEXT});
    return {bytes.data(), bytes.size()};
  }

  [[nodiscard]] bool flag(std::string_view name) const {
    const std::span<const int64_t> values = integers(name);
    return !values.empty() && values[0] != 0;
  }

  [[noreturn]] void refuse(const std::string& reason) const {
    throw Error(ISOBIT_UNSUPPORTED, reason + " is not implemented");
  }

  void refuse_attributes_but(std::initializer_list<std::string_view> known) const {
    for (const isobit_attribute& attribute : attributes()) {
      if (std::ranges::find(known, attribute.name) == known.end()) {
        refuse(std::string("the attribute ") + attribute.name);
      }
    }
  }

 private:
  [[nodiscard]] std::span<const isobit_attribute> attributes() const {
    return {raw_.attributes, raw_.attribute_count};
  }

  template <class T>
  [[nodiscard]] std::span<const T> values(std::string_view name,
                                          std::initializer_list<uint32_t> types) const {
    for (const isobit_attribute& attribute : attributes()) {
      if (attribute.name != name) continue;
      if (std::ranges::find(types, attribute.type) == types.end()) {
        throw Error(ISOBIT_INVALID_ARGUMENT, std::string(name) + " has values of the wrong type");
      }
      return {static_cast<const T*>(attribute.values), attribute.count};
    }
    return {};
  }

  isobit_request raw_;
};

// Each member keeps the contract of its namesake in isobit_plugin.
class Kernel {
 public:
  virtual ~Kernel() = default;
  [[nodiscard]] virtual uint64_t workspace_bytes() const { return 0; }
  virtual void launch(const isobit_arguments& arguments) const = 0;
  // As in isobit_queues_extension.
  [[nodiscard]] virtual bool leaves_record() const noexcept { return false; }
  virtual void read_record(isobit_binding /*workspace*/) const {}
};

class Device {
 public:
  virtual ~Device() = default;
  virtual isobit_plugin_memory* allocate(uint64_t bytes) = 0;
  virtual void release(isobit_plugin_memory* memory) noexcept = 0;
  virtual void write(isobit_binding target, std::span<const std::byte> source) = 0;
  virtual void read(isobit_binding source, std::span<std::byte> target) = 0;
  virtual std::unique_ptr<Kernel> prepare(const Request& request) = 0;
  // As `find` in isobit_bounds_extension.
  [[nodiscard]] virtual const isobit_bound* declared_bound(std::string_view /*op*/,
                                                           Dtype /*dtype*/) const noexcept {
    return nullptr;
  }
};

namespace detail {

// This and each `table` are hidden. The loader would else merge their data with that of any other
// plugin whose Backend has the same name, even among local symbols.
[[gnu::visibility("hidden")]] inline const isobit_host* host = nullptr;

template <class Body>
isobit_status guarded(Body body) noexcept {
  return to_status(host->fail, body);
}

// The ABI's handles are the addresses of these classes' objects.
template <class Object, class Raw>
Object& from_handle(Raw* raw) {
  return *reinterpret_cast<Object*>(raw);
}

template <class Object, class Raw>
void hand_over(std::unique_ptr<Object> object, Raw** raw) {
  *raw = reinterpret_cast<Raw*>(object.release());
}

template <class Object, class Raw>
void destroy(Raw* raw) {
  delete reinterpret_cast<Object*>(raw);
}

// The device's base class for an extension.
template <class Extension>
Extension& part_of(isobit_plugin_device* device) {
  return dynamic_cast<Extension&>(from_handle<Device>(device));
}

inline Options read_options(const isobit_option* list, uint32_t count) {
  Options options;
  for (const auto& [key, value] : std::span(list, count)) options[key] = value;
  return options;
}

}  // namespace detail

template <class Backend, class... Extensions>
[[gnu::visibility("hidden")]] const isobit_plugin* table(const isobit_host* host) {
  using detail::guarded;
  detail::host = host;
  static constexpr auto self = [](isobit_plugin_device* raw) {
    return reinterpret_cast<Device*>(raw);
  };
  static const isobit_bounds_extension bounds{
      sizeof bounds, 0, [](isobit_plugin_device* device, const char* op, Dtype dtype) {
        return self(device)->declared_bound(op, dtype);
      }};
  static const isobit_plugin functions{
      .size = sizeof(isobit_plugin),
      .abi_major = ISOBIT_ABI_MAJOR,
      .abi_minor = ISOBIT_ABI_MINOR,
      .name = Backend::name,
      .version = Backend::version,
      .describe =
          [](isobit_device_sink sink, void* context) {
            return guarded([&] {
              for (const DeviceInfo& device : Backend::describe()) {
                const isobit_device_info info{sizeof info,         device.flags,
                                              device.name.c_str(), device.vendor.c_str(),
                                              device.type.c_str(), device.driver.c_str()};
                sink(context, &info);
              }
            });
          },
      .open =
          [](uint32_t index, const isobit_option* list, uint32_t count,
             isobit_plugin_device** device) {
            return guarded([&] {
              detail::hand_over<Device>(
                  Backend::open(*detail::host, index, detail::read_options(list, count)), device);
            });
          },
      .close = detail::destroy<Device>,
      .allocate =
          [](isobit_plugin_device* device, uint64_t bytes, isobit_plugin_memory** memory) {
            return guarded([&] { *memory = self(device)->allocate(bytes); });
          },
      .release = [](isobit_plugin_device* device,
                    isobit_plugin_memory* memory) { self(device)->release(memory); },
      .write =
          [](isobit_plugin_device* device, isobit_plugin_memory* memory, uint64_t offset,
             const void* source, uint64_t bytes) {
            return guarded([&] {
              self(device)->write({memory, offset}, {static_cast<const std::byte*>(source), bytes});
            });
          },
      .read =
          [](isobit_plugin_device* device, isobit_plugin_memory* memory, uint64_t offset,
             void* target, uint64_t bytes) {
            return guarded([&] {
              self(device)->read({memory, offset}, {static_cast<std::byte*>(target), bytes});
            });
          },
      .prepare =
          [](isobit_plugin_device* device, const isobit_request* request,
             isobit_plugin_kernel** kernel, uint64_t* workspace_bytes) {
            return guarded([&] {
              std::unique_ptr<Kernel> prepared = self(device)->prepare(Request(*request));
              *workspace_bytes = prepared->workspace_bytes();
              detail::hand_over(std::move(prepared), kernel);
            });
          },
      .launch =
          [](isobit_plugin_kernel* kernel, const isobit_arguments* arguments) {
            return guarded(
                [&] { reinterpret_cast<Kernel*>(kernel)->launch(read_sized(arguments)); });
          },
      .destroy = detail::destroy<Kernel>,
      .extension = [](const char* name, uint32_t version) -> const void* {
        const std::string_view wanted = name;
        const void* found = nullptr;
        const auto offer = [&](const char* known, uint32_t known_version, const void* extension) {
          if (wanted == known && version == known_version) found = extension;
        };
        offer(ISOBIT_BOUNDS_EXTENSION, ISOBIT_BOUNDS_VERSION, &bounds);
        (offer(Extensions::name, Extensions::version, Extensions::template table<Backend>()), ...);
        return found;
      },
  };
  return &functions;
}

}  // namespace isobit::plugin
