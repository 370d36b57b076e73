// These drive the plugin's own table, because the host would hide the floating-point status flags.
#include <dlfcn.h>
#include <isobit/arithmetic/bf16.h>
#include <isobit/plugin.h>

#include <array>
#include <cfenv>
#include <cstdlib>
#include <functional>
#include <map>
#include <memory>
#include <numeric>

#include "testing/catch.hpp"

using namespace isobit;

namespace {

constexpr int64_t patterns = 0x10000;

const isobit_plugin& cpu_table() {
  static const isobit_host serial{
      .size = sizeof(isobit_host),
      .fail = [](isobit_status status, const char*) { return status; },
      .parallel_for = [](uint32_t, uint64_t count, uint64_t, isobit_task task,
                         void* context) -> isobit_status {
        for (uint64_t index = 0; index < count; ++index) task(context, index, nullptr);
        return ISOBIT_OK;
      }};
  // A sanitized build has a plugin, but no test programs of its own.
  const char* const other = std::getenv("ISOBIT_TEST_CPU_PLUGIN");
  void* library = dlopen(other != nullptr ? other : CPU_PLUGIN, RTLD_NOW);
  REQUIRE(library != nullptr);
  return *reinterpret_cast<decltype(isobit_plugin_entry)*>(dlsym(library, "isobit_plugin_entry"))(
      &serial);
}

using DevicePointer = std::unique_ptr<isobit_plugin_device, void (*)(isobit_plugin_device*)>;

// One for each instruction set that this processor has.
std::map<std::string, DevicePointer> open_devices() {
  std::map<std::string, DevicePointer> devices;
  for (const char* isa : {"scalar", "sse4", "avx2", "avx512", "amx", "neon"}) {
    const isobit_option option{"isa", isa};
    isobit_plugin_device* device = nullptr;
    const isobit_status status = cpu_table().open(0, &option, 1, &device);
    if (status == ISOBIT_UNSUPPORTED) continue;
    REQUIRE(status == ISOBIT_OK);
    devices.emplace(isa, DevicePointer(device, cpu_table().close));
  }
  REQUIRE(!devices.empty());
  return devices;
}

// Computes `patterns` elements. A cast ignores `b`.
using RawKernel = std::function<void(void* a, void* b, void* out)>;

RawKernel prepare(const DevicePointer& device, const std::string& op, Dtype dtype,
                  Dtype out_dtype) {
  const isobit_plugin& table = cpu_table();
  const std::vector<Layout> inputs(op == "cast" ? 1 : 2, contiguous_layout(dtype, Shape{patterns}));
  const Layout output = contiguous_layout(out_dtype, Shape{patterns});
  const isobit_request request{.size = sizeof request,
                               .op = op.c_str(),
                               .inputs = inputs.data(),
                               .outputs = &output,
                               .input_count = static_cast<uint32_t>(inputs.size()),
                               .output_count = 1,
                               .threads = 1};
  isobit_plugin_kernel* raw = nullptr;
  uint64_t workspace = 0;
  REQUIRE(table.prepare(device.get(), &request, &raw, &workspace) == ISOBIT_OK);
  const std::shared_ptr<isobit_plugin_kernel> kernel(raw, table.destroy);
  return [&table, kernel](void* a, void* b, void* out) {
    const auto bind = [](void* memory) {
      return isobit_binding{static_cast<isobit_plugin_memory*>(memory), 0};
    };
    const std::array bindings{bind(a), bind(b), bind(out)};
    const isobit_arguments arguments{
        .size = sizeof arguments, .inputs = bindings.data(), .outputs = &bindings[2]};
    table.launch(kernel.get(), &arguments);
  };
}

// By way of the plugin's own f32 kernel, which the rules forbid for bf16.
RawKernel widening(const DevicePointer& device, const std::string& op, Dtype dtype) {
  return [widen = prepare(device, "cast", dtype, ISOBIT_F32),
          compute = prepare(device, op, ISOBIT_F32, ISOBIT_F32),
          narrow = prepare(device, "cast", ISOBIT_F32, dtype)](void* a, void* b, void* out) {
    std::vector<float> wide_a(patterns);
    std::vector<float> wide_b(patterns);
    widen(a, nullptr, wide_a.data());
    widen(b, nullptr, wide_b.data());
    compute(wide_a.data(), wide_b.data(), wide_a.data());
    narrow(wide_a.data(), nullptr, out);
  };
}

struct Sweep {
  int64_t wrong = 0;
  int flags = 0;

  [[nodiscard]] bool passes() const { return wrong == 0 && flags == 0; }
};

// Pairs every bf16 pattern with every `step`th other.
Sweep sweep(const std::string& op, const RawKernel& kernel, int64_t step) {
  std::vector<uint16_t> twice(2 * patterns);
  std::iota(twice.begin(), twice.end(), 0);
  std::vector<uint16_t> results(patterns);
  const auto expected = op == "add" ? isobit_bf16_add : isobit_bf16_mul;
  Sweep found;
  for (int64_t shift = 0; shift < patterns; shift += step) {
    std::feclearexcept(FE_ALL_EXCEPT);
    kernel(twice.data(), twice.data() + shift, results.data());
    found.flags |= std::fetestexcept(FE_ALL_EXCEPT);
    for (int64_t at = 0; at < patterns; ++at)
      found.wrong += results[at] != expected(twice[at], twice[at + shift]) ? 1 : 0;
  }
  return found;
}

std::vector<uint8_t> bytes_from(const RawKernel& kernel, void* a, void* b) {
  std::vector<uint8_t> bytes(patterns);
  kernel(a, b, bytes.data());
  return bytes;
}

// Emulators and sanitizers ask for fewer pairs.
int64_t sweep_step() { return std::getenv("ISOBIT_TEST_BRIEFLY") != nullptr ? 4099 : 127; }

}  // namespace

TEST_CASE("bf16 add and mul raise no floating-point flag on any instruction set") {
  for (const auto& [isa, device] : open_devices()) {
    for (const char* op : {"add", "mul"}) {
      const Sweep found = sweep(op, prepare(device, op, ISOBIT_BF16, ISOBIT_BF16), sweep_step());
      CAPTURE(isa, op, found.wrong, found.flags);
      CHECK(found.passes());
    }
  }
}

TEST_CASE("a bf16 kernel that widens to f32 has the right outputs, and fails by its flags") {
  for (const auto& [isa, device] : open_devices()) {
    for (const char* op : {"add", "mul"}) {
      const Sweep found = sweep(op, widening(device, op, ISOBIT_BF16), 4099);
      CAPTURE(isa, op);
      CHECK(found.wrong == 0);
      CHECK((found.flags & FE_INEXACT) != 0);
      CHECK_FALSE(found.passes());
    }
  }
}

TEST_CASE("every pair of f8 values gives what rounding their f32 result does") {
  std::vector<uint8_t> a(patterns);
  std::vector<uint8_t> b(patterns);
  std::iota(a.begin(), a.end(), 0);
  for (int64_t at = 0; at < patterns; ++at) b[at] = static_cast<uint8_t>(at >> 8);
  const auto devices = open_devices();
  for (const Dtype dtype : {ISOBIT_F8E4M3, ISOBIT_F8E5M2}) {
    for (const char* op : {"add", "sub", "mul"}) {
      const auto expected =
          bytes_from(widening(devices.at("scalar"), op, dtype), a.data(), b.data());
      for (const auto& [isa, device] : devices) {
        CAPTURE(isa, op, dtype);
        CHECK((bytes_from(prepare(device, op, dtype, dtype), a.data(), b.data()) == expected));
      }
    }
  }
}

TEST_CASE("a cast to f4 packs the same nibbles on every instruction set") {
  // Every pattern of the upper half, in an order that makes neighbours differ.
  std::vector<uint32_t> values(patterns);
  for (uint32_t at = 0; at < patterns; ++at) values[at] = at * 40503U << 16;
  const auto devices = open_devices();
  const auto packed_by = [&](const DevicePointer& device) {
    return bytes_from(prepare(device, "cast", ISOBIT_F32, ISOBIT_F4E2M1), values.data(), nullptr);
  };
  const auto expected = packed_by(devices.at("scalar"));
  for (const auto& [isa, device] : devices) {
    CAPTURE(isa);
    CHECK((packed_by(device) == expected));
  }
}
