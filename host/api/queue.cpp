#include <isobit/queue.h>

#include "host/queues/copies.hpp"
#include "host/queues/launches.hpp"
#include "host/queues/registry.hpp"
#include "host/run.hpp"

using namespace isobit::host;

namespace {

std::shared_ptr<Queue> find(isobit_queue queue) { return find_in_process<Queue>(queue.handle); }
std::shared_ptr<Event> find(isobit_event event) { return find_in_process<Event>(event.handle); }

Range range_of(isobit_buffer buffer, uint64_t offset, uint64_t bytes) {
  return {find_handle<Buffer>(buffer.handle), offset, bytes};
}

}  // namespace

isobit_status isobit_create_queue(isobit_device device, isobit_queue* queue) {
  return guarded([&] {
    isobit_queue& result = required(queue, "queue");
    result = {add_handle(make_queue(find_handle<Device>(device.handle)))};
  });
}

isobit_status isobit_destroy_queue(isobit_queue queue) {
  return guarded([&] {
    const auto last_use =
        std::static_pointer_cast<Queue>(remove_handle(HandleKind::queue, queue.handle));
    if (last_use && !last_use->is_inherited()) last_use->finish(ISOBIT_FOREVER);
  });
}

isobit_status isobit_enqueue_launch(isobit_queue queue, isobit_kernel kernel,
                                    const isobit_tensor* inputs, uint32_t input_count,
                                    const isobit_tensor* outputs, uint32_t output_count) {
  return guarded([&] {
    enqueue_launch(*find(queue), find_handle<Kernel>(kernel.handle),
                   all_of(operands_of(inputs, input_count, outputs, output_count)), input_count);
  });
}

isobit_status isobit_enqueue_run(isobit_queue queue, const isobit_call* call,
                                 const isobit_tensor* inputs, uint32_t input_count,
                                 isobit_tensor* outputs, uint32_t output_count) {
  return guarded([&] {
    required(outputs, "outputs");
    const std::shared_ptr<Queue> found = find(queue);
    const isobit_call checked = read_call(call);
    Operands operands = operands_of(inputs, input_count);
    if (input_count >= 2 && is_sparse_op(checked.op))
      await_pattern(*found, operands[0], operands[1]);
    std::shared_ptr<const Kernel> kernel = complete_call(
        found->device(), checked, operands, output_count,
        [&](const isobit::Layout& layout) { return View::allocate(found->device(), layout); });
    enqueue_launch(*found, std::move(kernel), all_of(operands), input_count);
    publish(all_of(operands).last(output_count), {outputs, output_count});
  });
}

isobit_status isobit_enqueue_write(isobit_queue queue, isobit_buffer buffer, uint64_t offset,
                                   const void* source, uint64_t bytes) {
  return guarded([&] { enqueue_write(*find(queue), range_of(buffer, offset, bytes), source); });
}

isobit_status isobit_enqueue_read(isobit_queue queue, isobit_buffer buffer, uint64_t offset,
                                  void* target, uint64_t bytes) {
  return guarded([&] { enqueue_read(*find(queue), range_of(buffer, offset, bytes), target); });
}

isobit_status isobit_enqueue_copy(isobit_queue queue, isobit_buffer target, uint64_t target_offset,
                                  isobit_buffer source, uint64_t source_offset, uint64_t bytes) {
  return guarded([&] {
    enqueue_copy(*find(queue), range_of(target, target_offset, bytes),
                 range_of(source, source_offset, bytes));
  });
}

isobit_status isobit_enqueue_wait(isobit_queue queue, isobit_event event) {
  return guarded([&] { enqueue_wait(*find(queue), find(event)); });
}

isobit_status isobit_record_event(isobit_queue queue, isobit_event* event) {
  return guarded([&] {
    isobit_event& result = required(event, "event");
    result = {add_handle(find(queue)->record())};
  });
}

isobit_status isobit_release_event(isobit_event event) {
  return guarded([&] { remove_handle(HandleKind::event, event.handle); });
}

isobit_status isobit_wait(isobit_event event, uint64_t nanoseconds) {
  return guarded([&] { find(event)->wait(nanoseconds); });
}

isobit_status isobit_finish(isobit_queue queue, uint64_t nanoseconds) {
  return guarded([&] { find(queue)->finish(nanoseconds); });
}

isobit_status isobit_poll(isobit_event event, uint32_t* done) {
  return guarded([&] {
    uint32_t& result = required(done, "done");
    const std::shared_ptr<Event> found = find(event);
    result = found->is_done() ? 1 : 0;
    if (result != 0) found->report().raise();
  });
}

isobit_status isobit_on_completion(isobit_event event, isobit_completion completion,
                                   void* context) {
  return guarded([&] { find(event)->then(required(completion, "completion"), context); });
}
