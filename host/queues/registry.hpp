// The process's queues, for whatever must wait for all of them.
#pragma once

#include <memory>
#include <optional>

namespace isobit::host {

class Device;
class Queue;

std::shared_ptr<Queue> make_queue(std::shared_ptr<Device> device,
                                  std::optional<void*> native_handle = std::nullopt);

// Waits for the queues that may hold the device's memory, and frees the workspaces of its own.
void drain_queues(const Device& device);

}  // namespace isobit::host
