// Plugins that compute rightly, but with the wrong memory.
#include <chrono>
#include <thread>

#include "conformance/broken/fault.hpp"

namespace isobit::broken {
namespace {

std::byte* workspace_of(const Launch& launch) {
  return reinterpret_cast<std::byte*>(launch.workspace.memory) + launch.workspace.offset;
}

void lose_tail(Launch& launch) {
  const Elements output = launch.output();
  const int64_t last = output.size() - 1;
  const uint64_t before = output.bits(last);
  launch.good();
  if (output.size() % 8 != 0) output.set_bits(last, before);
}

// The wait stands for a device's latency.
void stage_in_shared_memory(Launch& launch) {
  static std::atomic<uint64_t> staged;
  launch.good();
  staged = launch.output().bits(0);
  std::this_thread::sleep_for(std::chrono::milliseconds(2));
  launch.output().set_bits(0, staged);
}

void cache_by_address(Launch& launch) {
  thread_local std::pair<const Plan*, const std::byte*> key;
  thread_local std::vector<uint64_t> cached;
  const Elements output = launch.output();
  if (launch.plan.launches == 0 || key != decltype(key){&launch.plan, launch.input(0).first}) {
    launch.good();
    key = {&launch.plan, launch.input(0).first};
    cached.clear();
    for (int64_t index = 0; index < output.size(); ++index) cached.push_back(output.bits(index));
  }
  for (int64_t index = 0; index < output.size(); ++index) output.set_bits(index, cached[index]);
}

void want_workspace(Plan& plan) { plan.workspace_bytes = 64; }

}  // namespace

std::vector<Fault> memory_faults() {
  return {
      {"lost_tail", "add/*", lose_tail},
      {.name = "ignored_strides",
       .where = "add/*",
       .edit_plan =
           [](Plan& plan) {
             // A broadcast input is shorter than its shape, and a reversed one lies the other way.
             Layout& a = plan.inputs[0];
             for (uint32_t axis = 0; axis < a.rank; ++axis) {
               if (a.shape[axis] > 1 && a.strides[axis] <= 0) return;
             }
             a = contiguous_layout(a.dtype, shape_of(a));
           }},
      {.name = "ignored_strides_in_i32",
       .where = "div/i32/*",
       .edit_plan =
           [](Plan& plan) {
             Layout& a = plan.inputs[0];
             a = contiguous_layout(a.dtype, shape_of(a));
           }},
      {"assumed_alignment", "add/*",
       [](Launch& launch) {
         launch.inputs[0].offset -= launch.inputs[0].offset % 16;
         launch.good();
       }},
      {"write_past_end", "add/*",
       [](Launch& launch) {
         launch.good();
         const Elements output = launch.output();
         std::memset(output.address(output.size() - 1) + output.width(), 0, output.width());
       }},
      {"write_before_start", "add/*",
       [](Launch& launch) {
         launch.good();
         launch.output().first[-1] = {};
       }},
      {"ignored_bad_index", "take/*",
       [](Launch& launch) { to_status(host().fail, [&] { launch.good(); }); }},
      {"changed_input", "sum/*",
       [](Launch& launch) {
         launch.good();
         if (launch.input(0).size() > 0) launch.input(0).set(0, launch.output().get(0));
       }},
      {"output_cleared_first", "add/*",
       [](Launch& launch) {
         for (int64_t index = 0; index < launch.output().size(); ++index)
           launch.output().set(index, 0);
         launch.good();
       }},
      {"workspace_overrun", "add/*",
       [](Launch& launch) {
         std::memset(workspace_of(launch), 0, launch.plan.workspace_bytes + 1);
         launch.good();
       },
       want_workspace},
      {"workspace_taken_as_zero", "add/f32/*",
       [](Launch& launch) {
         launch.good();
         const Elements partial{workspace_of(launch), contiguous_layout(ISOBIT_F32, {})};
         launch.output().set(0, launch.output().get(0) + partial.get(0));
       },
       want_workspace},
      {"shared_staging", "add/*", stage_in_shared_memory},
      {"stale_cache", "matmul/*", cache_by_address},
      {.name = "write_ignores_offset",
       .edit_table =
           [](isobit_plugin& table) {
             table.write = [](isobit_plugin_device* device, isobit_plugin_memory* memory, uint64_t,
                              const void* source, uint64_t bytes) {
               return unedited().write(device, memory, 0, source, bytes);
             };
           }},
  };
}

}  // namespace isobit::broken
