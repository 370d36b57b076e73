// Launches and waits on a queue.
#pragma once

#include "host/kernel.hpp"
#include "host/queues/queue.hpp"

namespace isobit::host {

// Waits for the queue if the pattern in these views has to be read.
void await_pattern(Queue& queue, const View& offsets, const View& columns);

void enqueue_launch(Queue& queue, std::shared_ptr<const Kernel> kernel,
                    std::span<const View> operands, size_t input_count);

void enqueue_wait(Queue& queue, std::shared_ptr<Event> event);

}  // namespace isobit::host
