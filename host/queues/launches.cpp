#include "host/queues/launches.hpp"

namespace isobit::host {
namespace {

class Launch final : public Work {
 public:
  Launch(Queue& queue, std::shared_ptr<const Kernel> kernel, std::span<const View> operands)
      : kernel_(std::move(kernel)), bindings_(bindings_of(operands)) {
    for (const View& view : operands) buffers_.push_back(view.buffer);
    const uint64_t bytes = kernel_->workspace_bytes();
    if (bytes == 0) return;
    buffers_.push_back(kernel_->leaves_record() ? std::make_shared<Buffer>(queue.device(), bytes)
                                                : queue.workspace(bytes));
    workspace_ = buffers_.back()->memory.binding(0);
  }

  [[nodiscard]] std::string_view name() const override { return kernel_->op(); }
  void start(isobit_plugin_queue* queue) override { kernel_->start(bindings_, workspace_, queue); }
  void conclude() override {
    if (kernel_->leaves_record()) kernel_->read_record(workspace_);
  }

 private:
  std::shared_ptr<const Kernel> kernel_;
  Bindings bindings_;
  boost::container::small_vector<std::shared_ptr<Buffer>, 6> buffers_;
  isobit_binding workspace_{};
};

class Wait final : public Work {
 public:
  Wait(const Device& device, std::shared_ptr<Event> event)
      : device_(device), event_(std::move(event)), marker_(event_->marker_on(device)) {}

  [[nodiscard]] std::string_view name() const override { return "wait"; }
  [[nodiscard]] bool needs_host() const override { return !marker_; }

  void start(isobit_plugin_queue* queue) override {
    if (queue == nullptr) return conclude();
    device_.call([&](const isobit_plugin&, isobit_plugin_device*) {
      return device_.extensions().queues.wait(queue, marker_->raw());
    });
  }

  void conclude() override {
    while (!event_->await(Clock::now() + std::chrono::milliseconds(10))) device_.check_usable();
    event_->failure().raise();
  }

 private:
  const Device& device_;
  std::shared_ptr<Event> event_;
  std::shared_ptr<Marker> marker_;
};

}  // namespace

void await_pattern(Queue& queue, const View& offsets, const View& columns) {
  if (!KnownPattern::is_trusted(offsets, columns)) queue.drain();
}

// It marks no pattern on the outputs, which a failure may leave unwritten. Their next user reads
// it.
void enqueue_launch(Queue& queue, std::shared_ptr<const Kernel> kernel,
                    std::span<const View> operands, size_t input_count) {
  queue.device()->require_same(kernel->device(), "the kernel", "the queue");
  if (kernel->is_sparse() && operands.size() >= 2) await_pattern(queue, operands[0], operands[1]);
  kernel->check(operands, input_count);
  if (kernel->does_nothing()) return;
  const Kernel& checked = *kernel;
  auto work = std::make_unique<Launch>(queue, std::move(kernel), operands);
  for (const View& output : operands.subspan(input_count)) work->will_write(output.buffer);
  checked.note_writes(operands);
  queue.add(std::move(work));
}

void enqueue_wait(Queue& queue, std::shared_ptr<Event> event) {
  if (event->is_done() && !event->failure()) return queue.device()->check_usable();
  queue.add(std::make_unique<Wait>(*queue.device(), std::move(event)));
}

}  // namespace isobit::host
