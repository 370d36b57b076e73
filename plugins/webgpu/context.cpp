#include "plugins/webgpu/context.hpp"

#include <sstream>
#include <thread>
#include <utility>

#include "plugins/webgpu/driver_guard.hpp"

namespace isobit::webgpu {
namespace {

// wgpu lists an error's causes on lines of their own.
std::string one_line(WGPUStringView message) {
  std::istringstream words(text_of(message));
  std::string line;
  for (std::string word; words >> word;) line += (line.empty() ? "" : " ") + word;
  return line;
}

// wgpu-native passes most failures of the device off as errors of validation.
isobit_status status_of(WGPUErrorType type, const std::string& message) {
  if (message.find("device is lost") != std::string::npos) return ISOBIT_DEVICE_LOST;
  const bool lacks_memory =
      type == WGPUErrorType_OutOfMemory || message.find("Not enough memory") != std::string::npos;
  return lacks_memory ? ISOBIT_OUT_OF_MEMORY : ISOBIT_INTERNAL;
}

// The result of wgpuDevicePoll does not tell this, unless it has waited.
Signal end_of_work(WGPUQueue queue) {
  Signal end;
  wgpuQueueOnSubmittedWorkDone(queue, {.mode = WGPUCallbackMode_AllowSpontaneous,
                                       .callback = [](WGPUQueueWorkDoneStatus, void* shared,
                                                      void*) { Signal::answer(shared, true); },
                                       .userdata1 = end.share()});
  return end;
}

}  // namespace

Context::Context(WGPUAdapter adapter, const Limits& limits) : limits_(limits) {
  const WGPULimits wanted = limits.request();
  const WGPUDeviceDescriptor descriptor{
      .requiredLimits = &wanted,
      .deviceLostCallbackInfo = {.mode = WGPUCallbackMode_AllowSpontaneous,
                                 .callback =
                                     [](const WGPUDevice*, WGPUDeviceLostReason,
                                        WGPUStringView message, void* self, void*) {
                                       static_cast<Context*>(self)->note_error(ISOBIT_DEVICE_LOST,
                                                                               one_line(message));
                                     },
                                 .userdata1 = this},
      .uncapturedErrorCallbackInfo = {
          .callback =
              [](const WGPUDevice*, WGPUErrorType type, WGPUStringView message, void* self, void*) {
                const std::string line = one_line(message);
                static_cast<Context*>(self)->note_error(status_of(type, line), line);
              },
          .userdata1 = this}};
  // wgpu-native answers before it returns.
  wgpuAdapterRequestDevice(adapter, &descriptor,
                           {.mode = WGPUCallbackMode_AllowSpontaneous,
                            .callback =
                                [](WGPURequestDeviceStatus status, WGPUDevice device,
                                   WGPUStringView message, void* self, void*) {
                                  auto& context = *static_cast<Context*>(self);
                                  if (status == WGPURequestDeviceStatus_Success) {
                                    context.device_.reset(device);
                                  } else {
                                    context.note_error(ISOBIT_DEVICE_LOST, one_line(message));
                                  }
                                },
                            .userdata1 = this});
  check("open the device");
  if (!device_) throw Error(ISOBIT_INTERNAL, "wgpu did not answer the request for a device");
  queue_.reset(wgpuDeviceGetQueue(device()));
}

// Releasing a device waits for its work with no limit, so one that is stuck or lost is left alone.
// Its buffers have gone already.
Context::~Context() {
  if (plugin::is_exiting()) return;
  // lavapipe can crash if the process exits under work that was only slow.
  limits_.timeout = std::max<std::chrono::milliseconds>(limits_.timeout, std::chrono::seconds(10));
  const auto come_to_rest = [&] {
    check("close the device");
    wait();
  };
  if (to_status([](isobit_status status, const char*) { return status; }, come_to_rest) !=
      ISOBIT_OK) {
    std::ignore = queue_.release();
    std::ignore = device_.release();
  }
  queue_.reset();
  device_.reset();
  take_driver_failure();
}

std::unique_lock<std::mutex> Context::take_turn() {
  std::unique_lock turn(mutex_);
  check("use the device");
  return turn;
}

void Context::note_error(isobit_status status, const std::string& message) {
  if (!error_) {
    error_.emplace(status, message);
  } else if (status == ISOBIT_DEVICE_LOST && error_->status() != status) {
    error_ = Error(status, message + ", after: " + error_->what());
  }
}

void Context::check(std::string_view action) {
  if (const std::string failure = take_driver_failure(); !failure.empty())
    note_error(ISOBIT_DEVICE_LOST, failure);
  if (!error_) return;
  const Error error = *error_;
  if (error.status() == ISOBIT_DEVICE_LOST) throw Error(error.status(), error.what());
  const std::string message = "cannot " + std::string(action) + ": " + error.what();
  error_.reset();
  // wgpu gives the device up after some failures, and says so only at its next use.
  const CommandsHandle probe(wgpuCommandEncoderFinish(start_commands().get(), nullptr));
  if (error_ && error_->status() == ISOBIT_DEVICE_LOST) {
    error_.emplace(ISOBIT_DEVICE_LOST, message);
    throw Error(ISOBIT_DEVICE_LOST, message);
  }
  error_.reset();
  throw Error(error.status(), message);
}

BufferHandle Context::create_buffer(uint64_t bytes, WGPUBufferUsage usage) {
  const std::string action = "allocate " + std::to_string(bytes) + " bytes";
  if (bytes > static_cast<uint64_t>(limits_.buffer_bytes)) {
    throw Error(ISOBIT_OUT_OF_MEMORY, "cannot " + action + ": the device allows " +
                                          std::to_string(limits_.buffer_bytes) + " in one buffer");
  }
  const WGPUBufferDescriptor descriptor{
      .usage = usage,
      .size = static_cast<uint64_t>(round_up(static_cast<int64_t>(bytes), vector_bytes))};
  BufferHandle buffer(wgpuDeviceCreateBuffer(device(), &descriptor));
  check(action);
  return buffer;
}

EncoderHandle Context::start_commands() const {
  return EncoderHandle(wgpuDeviceCreateCommandEncoder(device(), nullptr));
}

void Context::submit(EncoderHandle encoder) {
  const CommandsHandle commands(wgpuCommandEncoderFinish(encoder.get(), nullptr));
  check("record commands");
  WGPUCommandBuffer raw = commands.get();
  wgpuQueueSubmit(queue(), 1, &raw);
  check("submit commands");
}

// wgpu's own wait has no time limit. A sleep lasts some tens of microseconds at the least, so short
// work on a GPU is awaited without one.
void Context::wait() {
  using namespace std::chrono_literals;
  using Clock = std::chrono::steady_clock;
  const Clock::time_point start = Clock::now();
  const Signal end = end_of_work(queue());
  while (true) {
    const Clock::duration waited = Clock::now() - start;
    wgpuDevicePoll(device(), 0, nullptr);
    check("wait for the device");
    if (end.is_set()) return;
    if (waited > limits_.timeout) {
      throw Error(ISOBIT_TIMEOUT, "the device did not finish its work within " +
                                      std::to_string(limits_.timeout.count()) +
                                      " ms; the option timeout sets that limit");
    }
    if (limits_.is_processor || waited > 2ms)
      std::this_thread::sleep_for(std::clamp<Clock::duration>(waited / 16, 10us, 5ms));
  }
}

}  // namespace isobit::webgpu
