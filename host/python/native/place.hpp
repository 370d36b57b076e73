// An open device, with the kernels and queues that Python's calls keep on it.
#pragma once

#include <isobit/cpp/native.hpp>
#include <set>
#include <thread>
#include <unordered_map>

namespace isobit::python {

// The GIL guards it. The package keeps each one for good.
class Place {
 public:
  struct Plan {
    Kernel kernel;
    std::vector<Layout> outputs;
  };

  static constexpr int32_t dlpack_cpu = 1;
  static constexpr int32_t dlpack_cuda = 2;

  Place(const std::string& id, const Options& options);

  [[nodiscard]] const Device& device() const { return device_; }
  // All zero if the device shares no memory.
  [[nodiscard]] const isobit_native_info& native() const { return native_; }

  [[nodiscard]] std::shared_ptr<const Plan> find_plan(const std::string& key);
  void keep_plan(std::string key, std::shared_ptr<const Plan> plan);

  [[nodiscard]] Queue queue_on(uintptr_t stream);
  // A stream for DLPack's producers to order their work before, and the wait for that.
  [[nodiscard]] uintptr_t arrivals();
  void await_arrivals();
  // For work that this thread does not wait for at once. `finish` does, and throws its failure.
  void leave_running(uintptr_t stream) { running_[std::this_thread::get_id()].insert(stream); }
  void finish();
  void trim();

 private:
  struct Kept {
    std::shared_ptr<const Plan> plan;
    uint64_t last_use;
  };

  Device device_;
  isobit_native_info native_{};
  std::unordered_map<std::string, Kept> plans_;
  uint64_t uses_ = 0;
  std::unordered_map<uintptr_t, Queue> queues_;
  std::unordered_map<std::thread::id, std::set<uintptr_t>> running_;
  std::optional<Queue> arrivals_;
};

// A tensor, as the package's class of that name holds it. No work on it is ever pending.
struct View {
  Place* place;
  Tensor tensor;
};

}  // namespace isobit::python
