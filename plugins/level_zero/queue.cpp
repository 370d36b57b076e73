#include "plugins/level_zero/queue.hpp"

namespace isobit::level_zero {
namespace {

class Event final : public plugin::Event {
 public:
  explicit Event(Context& context) : context_(context), signal_(context.take_signal()) {}
  Event(const Event&) = delete;
  Event& operator=(const Event&) = delete;
  ~Event() override {
    if (is_done_) context_.give_back(std::move(signal_));
  }

  [[nodiscard]] const Signal& signal() const { return signal_; }
  bool poll() override { return is_done_ = signal_.await(0); }

 private:
  Context& context_;
  Signal signal_;
  bool is_done_ = false;
};

class Pinned final : public plugin::Pinned {
 public:
  Pinned(const Context& context, uint64_t bytes) : context_(context) {
    const ze_host_mem_alloc_desc_t wanted{.stype = ZE_STRUCTURE_TYPE_HOST_MEM_ALLOC_DESC};
    check(zeMemAllocHost(context.raw(), &wanted, bytes, 64, &address_),
          "pin " + std::to_string(bytes) + " bytes");
  }
  Pinned(const Pinned&) = delete;
  Pinned& operator=(const Pinned&) = delete;
  ~Pinned() override { context_.release(address_); }

  [[nodiscard]] void* address() const override { return address_; }

 private:
  const Context& context_;
  void* address_ = nullptr;
};

}  // namespace

Queue::~Queue() {
  // It fails only on a device that runs nothing any more.
  to_status([](isobit_status status, const char*) { return status; }, [&] { list_.finish(); });
}

std::unique_ptr<plugin::Event> Queue::record() {
  auto event = std::make_unique<Event>(context_);
  list_.signal(event->signal());
  return event;
}

void Queue::wait(plugin::Event& event) { list_.wait(static_cast<Event&>(event).signal()); }

void run_on(plugin::Queue* queue, Context& context,
            const std::function<void(const List&)>& append) {
  queue == nullptr ? context.run(append) : append(static_cast<Queue*>(queue)->list());
}

std::unique_ptr<plugin::Pinned> allocate_pinned(const Context& context, uint64_t bytes) {
  return std::make_unique<Pinned>(context, bytes);
}

}  // namespace isobit::level_zero
