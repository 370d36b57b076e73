#include "plugins/level_zero/list.hpp"

namespace isobit::level_zero {

Signal::Signal(ze_context_handle_t context, ze_device_handle_t device) {
  const ze_event_pool_desc_t pool{.stype = ZE_STRUCTURE_TYPE_EVENT_POOL_DESC,
                                  .flags = ZE_EVENT_POOL_FLAG_HOST_VISIBLE,
                                  .count = 1};
  pool_ = create<PoolHandle>("create an event", zeEventPoolCreate, context, &pool, 1, &device);
  const ze_event_desc_t event{.stype = ZE_STRUCTURE_TYPE_EVENT_DESC,
                              .signal = ZE_EVENT_SCOPE_FLAG_HOST,
                              .wait = ZE_EVENT_SCOPE_FLAG_HOST};
  event_ = create<EventHandle>("create an event", zeEventCreate, pool_.get(), &event);
}

bool Signal::await(uint64_t nanoseconds) const {
  const ze_result_t result = zeEventHostSynchronize(raw(), nanoseconds);
  if (result != ZE_RESULT_NOT_READY) check(result, "finish the work");
  return result == ZE_RESULT_SUCCESS;
}

List::List(ze_context_handle_t context, const Hardware& hardware)
    : done_(context, hardware.device) {
  const ze_command_queue_desc_t queue{.stype = ZE_STRUCTURE_TYPE_COMMAND_QUEUE_DESC,
                                      .ordinal = hardware.compute_ordinal,
                                      .mode = ZE_COMMAND_QUEUE_MODE_ASYNCHRONOUS};
  list_ = create<ListHandle>("create a command list", zeCommandListCreateImmediate, context,
                             hardware.device, &queue);
}

void List::add_barrier() const {
  check(zeCommandListAppendBarrier(list_.get(), nullptr, 0, nullptr), "order the work");
}

void List::copy(void* target, const void* source, size_t bytes) const {
  check(zeCommandListAppendMemoryCopy(list_.get(), target, source, bytes, nullptr, 0, nullptr),
        "copy to or from the device");
  add_barrier();
}

void List::launch(ze_kernel_handle_t kernel, ze_group_count_t groups) const {
  check(zeCommandListAppendLaunchKernel(list_.get(), kernel, &groups, nullptr, 0, nullptr),
        "launch a kernel");
  add_barrier();
}

void List::signal(const Signal& signal) const {
  check(zeCommandListAppendBarrier(list_.get(), signal.raw(), 0, nullptr), "record an event");
}

void List::wait(const Signal& signal) const {
  ze_event_handle_t event = signal.raw();
  check(zeCommandListAppendBarrier(list_.get(), nullptr, 1, &event), "wait for an event");
}

void List::finish() const {
  signal(done_);
  while (!done_.await(UINT64_MAX)) {
  }
  done_.reset();
}

}  // namespace isobit::level_zero
