// The application's own kernels: one small kernel, in each language that the plugin takes.
#include <fmt/format.h>

#include <isobit/isobit.hpp>
#include <numeric>

#include "conformance/checks/trial.hpp"

namespace isobit::conformance {
namespace {

// Each adds `step` to the element of x that has its thread's index, in groups of 16.
constexpr const char* in_cuda = R"(
extern "C" __global__ void bump(unsigned long long* x, unsigned long long step) {
  x[blockIdx.x * blockDim.x + threadIdx.x] += step;
})";

constexpr const char* in_ptx = R"(
.version 7.0
.target sm_75
.address_size 64
.visible .entry bump(.param .u64 x, .param .u64 step) {
  .reg .u32 group, thread;
  .reg .u64 place, added, value;
  ld.param.u64 place, [x];
  ld.param.u64 added, [step];
  mov.u32 group, %ctaid.x;
  mov.u32 thread, %tid.x;
  mad.lo.u32 thread, group, 16, thread;
  mad.wide.u32 place, thread, 8, place;
  ld.u64 value, [place];
  add.u64 value, value, added;
  st.u64 [place], value;
  ret;
})";

constexpr const char* in_opencl = R"(
kernel void bump(global ulong* x, ulong step) { x[get_global_id(0)] += step; })";

std::string in_spirv() {
  enum Id : uint32_t {
    u64 = 1,
    triple,
    to_triple,
    nothing,
    to_u64,
    signature,
    thread_ids,
    bump,
    x,
    step,
    start,
    ids,
    id,
    place,
    value,
    sum,
    bound
  };
  constexpr uint32_t name = 'b' | 'u' << 8 | 'm' << 16 | 'p' << 24;
  const std::vector<std::vector<uint32_t>> instructions{
      {17, 4},                                // OpCapability Addresses
      {17, 6},                                // OpCapability Kernel
      {17, 11},                               // OpCapability Int64
      {14, 2, 2},                             // OpMemoryModel Physical64 OpenCL
      {15, 6, bump, name, 0, thread_ids},     // OpEntryPoint Kernel
      {16, bump, 17, 16, 1, 1},               // OpExecutionMode LocalSize
      {71, thread_ids, 11, 28},               // OpDecorate BuiltIn GlobalInvocationId
      {71, thread_ids, 22},                   // OpDecorate Constant
      {21, u64, 64, 0},                       // OpTypeInt
      {23, triple, u64, 3},                   // OpTypeVector
      {32, to_triple, 1, triple},             // OpTypePointer Input
      {19, nothing},                          // OpTypeVoid
      {32, to_u64, 5, u64},                   // OpTypePointer CrossWorkgroup
      {33, signature, nothing, to_u64, u64},  // OpTypeFunction
      {59, to_triple, thread_ids, 1},         // OpVariable Input
      {54, nothing, bump, 0, signature},      // OpFunction
      {55, to_u64, x},                        // OpFunctionParameter
      {55, u64, step},                        // OpFunctionParameter
      {248, start},                           // OpLabel
      {61, triple, ids, thread_ids},          // OpLoad
      {81, u64, id, ids, 0},                  // OpCompositeExtract
      {70, to_u64, place, x, id},             // OpInBoundsPtrAccessChain
      {61, u64, value, place},                // OpLoad
      {128, u64, sum, value, step},           // OpIAdd
      {62, place, sum},                       // OpStore
      {253},                                  // OpReturn
      {56}};                                  // OpFunctionEnd
  std::vector<uint32_t> words{0x07230203, 0x00010000, 0, bound, 0};
  for (const std::vector<uint32_t>& instruction : instructions) {
    words.push_back(static_cast<uint32_t>(instruction.size()) << 16 | instruction.front());
    words.insert(words.end(), instruction.begin() + 1, instruction.end());
  }
  return {reinterpret_cast<const char*>(words.data()), words.size() * sizeof(uint32_t)};
}

template <class Action>
void expect_refusal(const std::string& what, Action action) {
  try {
    action();
  } catch (const Error& error) {
    if (error.status() == ISOBIT_INVALID_ARGUMENT) return;
    throw Violation(fmt::format("{} gave status {}: {}", what, error.status(), error.what()));
  }
  throw Violation(what + " was not refused");
}

void check_routine(const Device& device, const std::string& language, const Routine& routine) {
  const Grid grid{.groups = {5}, .threads = {16}};
  const Pinned<uint64_t> values(device, 80);
  std::iota(values.values().begin(), values.values().end(), 0);
  const Tensor x = device.empty(ISOBIT_U64, {80});
  const Queue queue(device);
  queue.write(x, values.values());
  for (const uint64_t step : {100, 2000}) routine.launch(queue, grid, x, step);
  queue.read(x, values.values());
  queue.finish();
  expect_refusal("a missing parameter in " + language, [&] { routine.launch(grid, x); });
  expect_refusal("code that is not " + language,
                 [&] { return Routine(device, language, "not a kernel", "bump"); });
  routine.launch(grid, x, uint64_t{30000});
  const std::vector<uint64_t> last = x.to_vector<uint64_t>();
  for (uint64_t index = 0; index < last.size(); ++index) {
    if (values.values()[index] == index + 2100 && last[index] == index + 32100) continue;
    throw Violation(fmt::format("a routine in {} left {} and then {} in element {}", language,
                                values.values()[index], last[index], index));
  }
}

}  // namespace

void check_routines(Trial& trial) {
  const Device& device = trial.monitor.plain_device();
  const std::pair<std::string, std::string> sources[] = {
      {"cuda", in_cuda}, {"ptx", in_ptx}, {"opencl", in_opencl}, {"spirv", in_spirv()}};
  bool has_any = false;
  for (const auto& [language, code] : sources) {
    std::optional<Routine> routine;
    try {
      routine.emplace(device, language, code, "bump");
    } catch (const Error& error) {
      if (error.status() == ISOBIT_UNSUPPORTED) continue;
      throw;
    }
    check_routine(device, language, *routine);
    has_any = true;
  }
  if (!has_any) throw Absent("the plugin runs no kernels of the application's");
}

}  // namespace isobit::conformance
