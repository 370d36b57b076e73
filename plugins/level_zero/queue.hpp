// Queues as command lists, with their events and pinned memory.
#pragma once

#include <isobit/extensions/queues.hpp>

#include "plugins/level_zero/context.hpp"

namespace isobit::level_zero {

class Queue final : public plugin::Queue {
 public:
  explicit Queue(Context& context) : context_(context), list_(context.raw(), context.hardware()) {}
  Queue(const Queue&) = delete;
  Queue& operator=(const Queue&) = delete;
  ~Queue() override;

  [[nodiscard]] const List& list() const { return list_; }

  void write(isobit_binding target, std::span<const std::byte> source) override {
    list_.copy(address_of(target), source.data(), source.size());
  }
  void read(isobit_binding source, std::span<std::byte> target) override {
    list_.copy(target.data(), address_of(source), target.size());
  }
  void copy(isobit_binding target, isobit_binding source, uint64_t bytes) override {
    list_.copy(address_of(target), address_of(source), bytes);
  }
  std::unique_ptr<plugin::Event> record() override;
  void wait(plugin::Event& event) override;

 private:
  Context& context_;
  List list_;
};

// Lets `append` add commands. With no queue, waits for them.
void run_on(plugin::Queue* queue, Context& context, const std::function<void(const List&)>& append);

std::unique_ptr<plugin::Pinned> allocate_pinned(const Context& context, uint64_t bytes);

}  // namespace isobit::level_zero
