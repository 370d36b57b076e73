#include <isobit/routine.h>

#include <deque>

#include "host/queues/queue.hpp"

namespace isobit::host {
namespace {

class Routine {
 public:
  static constexpr HandleKind handle_kind = HandleKind::routine;

  Routine(std::shared_ptr<Device> device, isobit_source source)
      : device_(std::move(device)), name_(required_text(source.entry, "source.entry")) {
    required(source.language, "source.language");
    const char* const given = &required(static_cast<const char*>(source.code), "source.code");
    if (device_->extensions().routines.size == 0) {
      fail(ISOBIT_UNSUPPORTED, "{} runs no kernels of the application's", device_->id());
    }
    const std::string code(given, source.code_bytes == 0 ? std::strlen(given) : source.code_bytes);
    source.size = sizeof source;
    source.code = code.c_str();
    source.code_bytes = code.size();
    if (source.flags == nullptr) source.flags = "";
    const Span span("build", name_, device_->id());
    in_context(name_, [&] {
      device_->call([&](const isobit_plugin&, isobit_plugin_device* raw) {
        return device_->extensions().routines.build(raw, &source, &raw_);
      });
    });
  }
  Routine(const Routine&) = delete;
  Routine& operator=(const Routine&) = delete;
  ~Routine() {
    device_->dispose([&](const isobit_plugin&, isobit_plugin_device*) {
      device_->extensions().routines.destroy(raw_);
    });
  }

  [[nodiscard]] const Device* handle_owner() const { return device_.get(); }
  [[nodiscard]] const Device& device() const { return *device_; }
  [[nodiscard]] const std::string& name() const { return name_; }
  [[nodiscard]] isobit_plugin_routine* raw() const { return raw_; }

 private:
  std::shared_ptr<Device> device_;
  std::string name_;
  isobit_plugin_routine* raw_ = nullptr;
};

class RoutineLaunch final : public Work {
 public:
  RoutineLaunch(std::shared_ptr<const Routine> routine, const isobit_grid* grid,
                std::span<const isobit_parameter> parameters)
      : routine_(std::move(routine)), grid_(read_sized(&required(grid, "grid"))) {
    if (grid_.size < ISOBIT_SIZE_THROUGH(isobit_grid, threads)) {
      invalid("grid.size is {}; set it to sizeof(isobit_grid)", grid_.size);
    }
    grid_.size = sizeof grid_;
    std::ranges::replace(grid_.groups, 0U, 1U);
    std::ranges::replace(grid_.threads, 0U, 1U);
    for (const isobit_parameter& parameter : parameters) {
      in_context(fmt::format("{}: parameter {}", name(), parameters_.size()),
                 [&] { add(parameter); });
    }
  }

  [[nodiscard]] std::string_view name() const override { return routine_->name(); }

  void start(isobit_plugin_queue* queue) override {
    const Device& device = routine_->device();
    device.call([&](const isobit_plugin&, isobit_plugin_device*) {
      return device.extensions().routines.launch(routine_->raw(), queue, &grid_, parameters_.data(),
                                                 static_cast<uint32_t>(parameters_.size()));
    });
  }

 private:
  void add(const isobit_parameter& parameter) {
    if (parameter.value != nullptr) {
      constexpr uint64_t most_bytes = 1 << 15;
      if (parameter.bytes == 0 || parameter.bytes > most_bytes) {
        invalid("a value has 1 to {} bytes, not {}", most_bytes, parameter.bytes);
      }
      const std::string& value =
          values_.emplace_back(static_cast<const char*>(parameter.value), parameter.bytes);
      return parameters_.push_back({{}, value.data(), value.size()});
    }
    Buffer& buffer = *buffers_.emplace_back(find_handle<Buffer>(parameter.buffer.handle));
    routine_->device().require_same(*buffer.device, "it", "the routine");
    buffer.memory.check_range(parameter.offset, 0);
    buffer.marks.drop(0, buffer.memory.bytes());
    parameters_.push_back({buffer.memory.binding(parameter.offset), nullptr, 0});
  }

  std::shared_ptr<const Routine> routine_;
  isobit_grid grid_;
  std::deque<std::string> values_;
  std::vector<std::shared_ptr<Buffer>> buffers_;
  std::vector<isobit_plugin_parameter> parameters_;
};

}  // namespace
}  // namespace isobit::host

using namespace isobit::host;

isobit_status isobit_build_routine(isobit_device device, const isobit_source* source,
                                   isobit_routine* routine) {
  return guarded([&] {
    isobit_routine& result = required(routine, "routine");
    const isobit_source given = isobit::read_sized(&required(source, "source"));
    if (given.size < ISOBIT_SIZE_THROUGH(isobit_source, entry)) {
      invalid("source.size is {}; set it to sizeof(isobit_source)", given.size);
    }
    result = {add_handle(std::make_shared<Routine>(find_handle<Device>(device.handle), given))};
  });
}

isobit_status isobit_destroy_routine(isobit_routine routine) {
  return guarded([&] { remove_handle(HandleKind::routine, routine.handle); });
}

isobit_status isobit_launch_routine(isobit_routine routine, isobit_queue queue,
                                    const isobit_grid* grid, const isobit_parameter* parameters,
                                    uint32_t count) {
  return guarded([&] {
    const auto found = find_handle<Routine>(routine.handle);
    auto work = std::make_unique<RoutineLaunch>(found, grid,
                                                required_list(parameters, count, "parameters"));
    if (queue.handle == 0) {
      const Span span("launch", found->name(), found->device().id());
      return in_context(found->name(), [&] { work->start(nullptr); });
    }
    const auto target = find_in_process<Queue>(queue.handle);
    target->device()->require_same(found->device(), "the routine", "the queue");
    target->add(std::move(work));
  });
}
