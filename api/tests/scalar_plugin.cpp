// A backend with every op of <isobit/scalar.h> and no arithmetic of its own, for `conform` to
// judge.
#include <isobit/plugin/elements.h>
#include <isobit/scalar.h>

#include <cstdlib>
#include <functional>
#include <isobit/plugin.hpp>
#include <map>

namespace {

using namespace isobit;

using Element = std::function<uint64_t(const uint64_t* inputs, int64_t index)>;

const std::map<std::string_view, uint64_t (*)(Dtype, uint64_t)> unary_ops{
    {"copy", [](Dtype, uint64_t x) { return x; }},
    {"neg", isobit_scalar_neg},
    {"abs", isobit_scalar_abs},
    {"floor", isobit_scalar_floor},
    {"round", isobit_scalar_round},
    {"relu", isobit_scalar_relu},
    {"sqrt", isobit_scalar_sqrt},
    {"rsqrt", isobit_scalar_rsqrt},
    {"exp", isobit_scalar_exp},
    {"exp2", isobit_scalar_exp2},
    {"log", isobit_scalar_log},
    {"log2", isobit_scalar_log2},
    {"sin", isobit_scalar_sin},
    {"cos", isobit_scalar_cos},
    {"tanh", isobit_scalar_tanh},
    {"erf", isobit_scalar_erf},
    {"sigmoid", isobit_scalar_sigmoid},
    {"gelu", isobit_scalar_gelu}};

const std::map<std::string_view, uint64_t (*)(Dtype, uint64_t, uint64_t)> binary_ops{
    {"add", isobit_scalar_add},         {"sub", isobit_scalar_sub},
    {"mul", isobit_scalar_mul},         {"div", isobit_scalar_div},
    {"maximum", isobit_scalar_maximum}, {"minimum", isobit_scalar_minimum},
    {"less", isobit_scalar_less},       {"less_equal", isobit_scalar_less_equal},
    {"equal", isobit_scalar_equal}};

Element element_of(const plugin::Request& request) {
  const Dtype dtype = request.inputs().empty() ? ISOBIT_NO_DTYPE : request.inputs()[0].dtype;
  if (request.op() == "cast") {
    request.refuse_attributes_but({"saturate", "checked"});
    return [dtype, to = request.output().dtype, saturate = request.flag("saturate"),
            checked = request.flag("checked")](const uint64_t* x, int64_t index) {
      if (checked && !isobit_scalar_fits(dtype, to, x[0])) {
        throw Error(ISOBIT_NUMERICAL, "index " + std::to_string(index) + " does not fit");
      }
      return isobit_scalar_cast(dtype, to, saturate, x[0]);
    };
  }
  request.refuse_attributes_but({});
  if (request.op() == "fma") {
    return [=](const uint64_t* x, int64_t) { return isobit_scalar_fma(dtype, x[0], x[1], x[2]); };
  }
  if (const auto op = unary_ops.find(request.op()); op != unary_ops.end()) {
    return [=](const uint64_t* x, int64_t) { return op->second(dtype, x[0]); };
  }
  if (const auto op = binary_ops.find(request.op()); op != binary_ops.end()) {
    return [=](const uint64_t* x, int64_t) { return op->second(dtype, x[0], x[1]); };
  }
  request.refuse("this op");
}

uint8_t* address(isobit_binding place) {
  return reinterpret_cast<uint8_t*>(place.memory) + place.offset;
}

uint64_t load(const Layout& layout, const uint8_t* first, int64_t index) {
  const int64_t place = isobit_element_place(&layout, index);
  if (layout.dtype != ISOBIT_F4E2M1) return isobit_read_element(layout.dtype, first, place);
  return first[place >> 1] >> (place & 1) * 4 & 15;
}

// An output of f4 is in C order.
void store(const Layout& layout, uint8_t* first, int64_t index, uint64_t bits) {
  if (layout.dtype != ISOBIT_F4E2M1) {
    isobit_write_element(layout.dtype, first, isobit_element_place(&layout, index), bits);
  } else {
    first[index / 2] = static_cast<uint8_t>(index % 2 == 0 ? bits : first[index / 2] | bits << 4);
  }
}

class ScalarKernel : public plugin::Kernel {
 public:
  explicit ScalarKernel(const plugin::Request& request)
      : element_(element_of(request)),
        inputs_(request.inputs().begin(), request.inputs().end()),
        output_(request.output()) {
    for (const Layout& layout : {inputs_[0], output_}) {
      if (isobit_describe_dtype(layout.dtype)->type_class == ISOBIT_CLASS_COMPLEX) {
        request.refuse("a complex dtype");
      }
    }
  }

  void launch(const isobit_arguments& arguments) const override {
    const int64_t count = isobit_element_count(&output_);
    // Two at a time, since they may share a byte with an input.
    for (int64_t first = 0; first < count; first += 2) {
      uint64_t results[2] = {};
      const int64_t end = std::min(count, first + 2);
      for (int64_t index = first; index < end; ++index) {
        uint64_t values[3] = {};
        for (size_t at = 0; at < inputs_.size(); ++at) {
          values[at] = load(inputs_[at], address(arguments.inputs[at]), index);
        }
        results[index - first] = element_(values, index);
      }
      for (int64_t index = first; index < end; ++index) {
        store(output_, address(arguments.outputs[0]), index, results[index - first]);
      }
    }
  }

 private:
  Element element_;
  std::vector<Layout> inputs_;
  Layout output_;
};

class ScalarDevice : public plugin::Device {
 public:
  isobit_plugin_memory* allocate(uint64_t bytes) override {
    void* memory = std::malloc(bytes);
    if (memory == nullptr) throw std::bad_alloc();
    return static_cast<isobit_plugin_memory*>(memory);
  }
  void release(isobit_plugin_memory* memory) noexcept override { std::free(memory); }
  void write(isobit_binding target, std::span<const std::byte> source) override {
    std::memcpy(address(target), source.data(), source.size());
  }
  void read(isobit_binding source, std::span<std::byte> target) override {
    std::memcpy(target.data(), address(source), target.size());
  }
  std::unique_ptr<plugin::Kernel> prepare(const plugin::Request& request) override {
    return std::make_unique<ScalarKernel>(request);
  }
};

}  // namespace

// Visible, and under one name in both builds, as in two plugins that began as one example.
struct Backend {
  static constexpr const char* name = NAME;
  static constexpr const char* version = "1";

  static std::vector<plugin::DeviceInfo> describe() {
    return {{NAME, "isobit", "cpu", "none", ISOBIT_DEVICE_STRIDED}};
  }
  static std::unique_ptr<plugin::Device> open(const isobit_host&, uint32_t,
                                              const Options& options) {
    if (!options.empty()) throw Error(ISOBIT_INVALID_ARGUMENT, "it takes no option");
    return std::make_unique<ScalarDevice>();
  }
};

const isobit_plugin* isobit_plugin_entry(const isobit_host* host) {
  return plugin::table<Backend>(host);
}
