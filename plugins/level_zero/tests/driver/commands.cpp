// Immediate command lists and events.
#include <cstring>
#include <deque>
#include <span>

#include "plugins/level_zero/tests/driver/memory.hpp"
#include "plugins/level_zero/tests/driver/modules.hpp"

namespace isobit::test_driver {
namespace {

struct List;

struct Pool : Object {
  using Object::Object;
  ze_event_pool_flags_t flags = 0;
  std::vector<bool> taken;
};

struct Event : Object {
  Event(Pool& owner, const ze_event_desc_t& given)
      : Object(&owner), pool(owner), description(given) {
    pool.taken[description.index] = true;
  }
  ~Event() override { pool.taken[description.index] = false; }

  Pool& pool;
  ze_event_desc_t description;
  bool signalled = false;
  List* awaited = nullptr;  // Which will signal it.
};

// The commands up to a barrier.
struct Batch {
  std::vector<const Event*> awaited;  // Before its commands.
  std::vector<std::function<void()>> commands;
  std::vector<Object::Hold> holds;
  Event* signal = nullptr;
};

struct List : Object {
  using Object::Object;

  // The batch that is open to a new command.
  Batch& last() {
    batches.back().holds.push_back(hold());
    return batches.back();
  }

  // NOLINTNEXTLINE(misc-no-recursion): into other lists, for events that were appended earlier.
  void run_until(const Event& event) {
    while (!event.signalled) {
      const Batch batch = std::move(batches.front());
      batches.pop_front();
      for (const Event* other : batch.awaited) {
        if (other->awaited != nullptr) other->awaited->run_until(*other);
        require(other->signalled, "an event must stay signalled while a list waits for it");
      }
      std::for_each(batch.commands.rbegin(), batch.commands.rend(),
                    [](const auto& command) { command(); });
      if (batch.signal == nullptr) continue;
      batch.signal->signalled = true;
      batch.signal->awaited = nullptr;
    }
  }

  uint32_t ordinal = 0;
  std::deque<Batch> batches{1};
};

void leave_out(bool used) {
  if (used) throw Failure{ZE_RESULT_ERROR_UNSUPPORTED_FEATURE};
}

void create_list(ze_context_handle_t context, ze_device_handle_t device,
                 const ze_command_queue_desc_t* queue, ze_command_list_handle_t* handle) {
  require_device(device);
  require_type(queue, ZE_STRUCTURE_TYPE_COMMAND_QUEUE_DESC);
  require(queue->ordinal <= compute_ordinal && queue->index == 0, "the device has no such queue");
  leave_out(queue->mode == ZE_COMMAND_QUEUE_MODE_SYNCHRONOUS);
  auto* list = new List(&Object::at<Context>(context));
  list->ordinal = queue->ordinal;
  *handle = list->as<ze_command_list_handle_t>();
}

void append_barrier(ze_command_list_handle_t handle, ze_event_handle_t signal, uint32_t waits,
                    ze_event_handle_t* awaited) {
  auto& list = Object::at<List>(handle);
  leave_out(waits > 0 && signal != nullptr);
  if (signal != nullptr) {
    auto& event = Object::at<Event>(signal);
    require(event.context() == list.context(), "an event must be of its list's context");
    require(!event.signalled && event.awaited == nullptr,
            "an event must be reset before it is used again",
            ZE_RESULT_ERROR_INVALID_SYNCHRONIZATION_OBJECT);
    event.awaited = &list;
    list.last().signal = &event;
    list.last().holds.push_back(event.hold());
  }
  list.batches.emplace_back();
  for (ze_event_handle_t other : std::span(awaited, waits)) {
    const auto& event = Object::at<Event>(other);
    require(event.context() == list.context(), "an event must be of its list's context");
    list.last().awaited.push_back(&event);
    list.last().holds.push_back(event.hold());
  }
}

void append_copy(ze_command_list_handle_t handle, void* target, const void* source, size_t count,
                 ze_event_handle_t signal, uint32_t waits, ze_event_handle_t*) {
  auto& list = Object::at<List>(handle);
  leave_out(signal != nullptr || waits > 0);
  std::vector<Object::Hold> holds;
  const auto locate = [&](const void* address) -> void* {
    const Allocation* memory = Allocation::holding(address);
    if (memory == nullptr) return const_cast<void*>(address);
    require(memory->context() == list.context(), "memory must be of its list's context");
    holds.push_back(memory->hold());
    return memory->bytes_at(address, count);
  };
  auto copy = [to = locate(target), from = locate(source), count] { std::memcpy(to, from, count); };
  list.last().commands.emplace_back(copy);
  std::ranges::move(holds, std::back_inserter(list.last().holds));
}

void append_launch(ze_command_list_handle_t handle, ze_kernel_handle_t kernel_handle,
                   const ze_group_count_t* groups, ze_event_handle_t signal, uint32_t waits,
                   ze_event_handle_t*) {
  auto& list = Object::at<List>(handle);
  const auto& kernel = Object::at<Kernel>(kernel_handle);
  leave_out(signal != nullptr || waits > 0);
  require(list.ordinal == compute_ordinal, "a kernel needs a queue that computes");
  require(kernel.context() == list.context(), "a kernel must be of its list's context");
  require(groups->groupCountX > 0 && groups->groupCountX <= model().grid &&
              groups->groupCountY == 1 && groups->groupCountZ == 1,
          "the count of groups must be within the device's limit");
  std::vector<Object::Hold> holds;
  const std::function<void()> launch = kernel.capture(groups->groupCountX, holds);
  list.last().commands.push_back(launch);
  std::ranges::move(holds, std::back_inserter(list.last().holds));
}

void create_pool(ze_context_handle_t context, const ze_event_pool_desc_t* description,
                 uint32_t device_count, ze_device_handle_t* devices,
                 ze_event_pool_handle_t* handle) {
  require_type(description, ZE_STRUCTURE_TYPE_EVENT_POOL_DESC);
  std::for_each(devices, devices + device_count, require_device);
  auto* pool = new Pool(&Object::at<Context>(context));
  pool->flags = description->flags;
  pool->taken.resize(description->count);
  *handle = pool->as<ze_event_pool_handle_t>();
}

void create_event(ze_event_pool_handle_t pool_handle, const ze_event_desc_t* description,
                  ze_event_handle_t* handle) {
  auto& pool = Object::at<Pool>(pool_handle);
  require_type(description, ZE_STRUCTURE_TYPE_EVENT_DESC);
  require(description->index < pool.taken.size() && !pool.taken[description->index],
          "an event needs a free place in its pool");
  *handle = (new Event(pool, *description))->as<ze_event_handle_t>();
}

void await_event(ze_event_handle_t handle, uint64_t timeout) {
  const auto& event = Object::at<Event>(handle);
  require((event.pool.flags & ZE_EVENT_POOL_FLAG_HOST_VISIBLE) != 0 &&
              (event.description.signal & ZE_EVENT_SCOPE_FLAG_HOST) != 0,
          "the host sees the work only through an event of its scope",
          ZE_RESULT_ERROR_INVALID_SYNCHRONIZATION_OBJECT);
  if (event.awaited != nullptr) event.awaited->run_until(event);
  require(event.signalled || timeout != UINT64_MAX, "this wait would never end");
  if (!event.signalled) throw Failure{ZE_RESULT_NOT_READY};
}

void reset_event(ze_event_handle_t handle) {
  auto& event = Object::at<Event>(handle);
  require(event.awaited == nullptr, "an event that a command will signal must not be reset");
  event.signalled = false;
}

}  // namespace
}  // namespace isobit::test_driver

using namespace isobit::test_driver;

ze_result_t zeGetCommandListProcAddrTable(ze_api_version_t, ze_command_list_dditable_t* table) {
  return give(table, {.pfnCreateImmediate = entry<create_list>,
                      .pfnDestroy = entry<destroy<List, ze_command_list_handle_t>>,
                      .pfnAppendBarrier = entry<append_barrier>,
                      .pfnAppendMemoryCopy = entry<append_copy>,
                      .pfnAppendLaunchKernel = entry<append_launch>});
}

ze_result_t zeGetEventPoolProcAddrTable(ze_api_version_t, ze_event_pool_dditable_t* table) {
  return give(table, {.pfnCreate = entry<create_pool>,
                      .pfnDestroy = entry<destroy<Pool, ze_event_pool_handle_t>>});
}

ze_result_t zeGetEventProcAddrTable(ze_api_version_t, ze_event_dditable_t* table) {
  return give(table, {.pfnCreate = entry<create_event>,
                      .pfnDestroy = entry<destroy<Event, ze_event_handle_t>>,
                      .pfnHostSynchronize = entry<await_event>,
                      .pfnHostReset = entry<reset_event>});
}
