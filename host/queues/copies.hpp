// Copies on a queue.
#pragma once

#include "host/queues/queue.hpp"

namespace isobit::host {

struct Range {
  std::shared_ptr<Buffer> buffer;
  uint64_t offset;
  uint64_t bytes;
};

void enqueue_write(Queue& queue, const Range& target, const void* source);
void enqueue_read(Queue& queue, const Range& source, void* target);
void enqueue_copy(Queue& queue, const Range& target, const Range& source);

}  // namespace isobit::host
