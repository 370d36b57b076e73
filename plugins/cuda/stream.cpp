#include "plugins/cuda/stream.hpp"

#include "plugins/cuda/kernels.hpp"

namespace isobit::cuda {
namespace {

struct Event final : plugin::Event {
  explicit Event(const Context& owner) : context(owner), raw(owner, driver().cuEventDestroy) {
    check(driver().cuEventCreate(raw.place(), CU_EVENT_DISABLE_TIMING), "create an event");
  }

  bool poll() override {
    const Context::Use use(context);
    const CUresult result = driver().cuEventQuery(raw.get());
    if (result != CUDA_ERROR_NOT_READY) check(result, "finish the work");
    return result == CUDA_SUCCESS;
  }

  const Context& context;
  Owned<CUevent> raw;
};

struct Pinned final : plugin::Pinned {
  Pinned(const Context& context, uint64_t bytes) : raw(context, driver().cuMemFreeHost) {
    check(driver().cuMemHostAlloc(raw.place(), bytes, CU_MEMHOSTALLOC_PORTABLE),
          "pin " + std::to_string(bytes) + " bytes");
  }
  [[nodiscard]] void* address() const override { return raw.get(); }

  Owned<void*> raw;
};

class Graph final : public plugin::Graph {
 public:
  // It captures on a stream of its own, since other threads may be using the queue's.
  Graph(const Context& context, const Lane& lane, std::span<const plugin::Launch> launches)
      : context_(context), scratch_(lane.scratch), raw_(context, driver().cuGraphExecDestroy) {
    Owned<CUstream> stream(context, driver().cuStreamDestroy);
    Owned<CUgraph> graph(context, driver().cuGraphDestroy);
    check(driver().cuStreamCreate(stream.place(), CU_STREAM_NON_BLOCKING), "create a stream");
    // This mode lets any thread go on allocating memory and loading kernels.
    check(driver().cuStreamBeginCapture(stream.get(), CU_STREAM_CAPTURE_MODE_RELAXED),
          "capture a graph");
    try {
      const Lane capturing{stream.get(), scratch_};
      for (const plugin::Launch& launch : launches) {
        static_cast<const Kernel*>(launch.kernel)->enqueue(capturing, launch.arguments);
      }
    } catch (...) {
      driver().cuStreamEndCapture(stream.get(), graph.place());
      throw;
    }
    check(driver().cuStreamEndCapture(stream.get(), graph.place()), "capture a graph");
    check(driver().cuGraphInstantiateWithFlags(raw_.place(), graph.get(), 0), "load a graph");
  }

  void launch(plugin::Queue& queue) override {
    const Context::Use use(context_);
    check(driver().cuGraphLaunch(raw_.get(), Stream::of(queue).lane().stream), "launch a graph");
  }

 private:
  const Context& context_;
  std::shared_ptr<VendorScratch> scratch_;
  Owned<CUgraphExec> raw_;
};

}  // namespace

Stream::Stream(Context& context, std::optional<CUstream> given)
    : context_(context),
      lane_{given.value_or(nullptr), std::make_shared<VendorScratch>(context)},
      is_own_(!given) {
  const Context::Use use(context);
  if (is_own_) {
    check(driver().cuStreamCreate(&lane_.stream, CU_STREAM_NON_BLOCKING), "create a stream");
    return;
  }
  if (lane_.stream == CU_STREAM_PER_THREAD) {
    throw Error(ISOBIT_INVALID_ARGUMENT, "the per-thread stream differs between a queue's threads");
  }
  CUcontext own = nullptr;
  if (driver().cuStreamGetCtx(lane_.stream, &own) != CUDA_SUCCESS || own != context.raw()) {
    throw Error(ISOBIT_INVALID_ARGUMENT, "the stream is not of this GPU's primary context");
  }
}

Stream::~Stream() {
  const Context::Use use(context_);
  if (!use.is_alive()) return;
  driver().cuStreamSynchronize(lane_.stream);
  if (is_own_) driver().cuStreamDestroy(lane_.stream);
}

void Stream::write(isobit_binding target, std::span<const std::byte> source) {
  const Context::Use use(context_);
  check(driver().cuMemcpyHtoDAsync(address_of(target), source.data(), source.size(), lane_.stream),
        "copy to the GPU");
}

void Stream::read(isobit_binding source, std::span<std::byte> target) {
  const Context::Use use(context_);
  check(driver().cuMemcpyDtoHAsync(target.data(), address_of(source), target.size(), lane_.stream),
        "copy from the GPU");
}

void Stream::copy(isobit_binding target, isobit_binding source, uint64_t bytes) {
  const Context::Use use(context_);
  check(driver().cuMemcpyDtoDAsync(address_of(target), address_of(source), bytes, lane_.stream),
        "copy on the GPU");
}

std::unique_ptr<plugin::Event> Stream::record() {
  const Context::Use use(context_);
  auto event = std::make_unique<Event>(context_);
  check(driver().cuEventRecord(event->raw.get(), lane_.stream), "record an event");
  return event;
}

void Stream::wait(plugin::Event& event) {
  const Context::Use use(context_);
  check(driver().cuStreamWaitEvent(lane_.stream, static_cast<Event&>(event).raw.get(), 0),
        "wait for an event");
}

std::unique_ptr<plugin::Graph> Stream::create_graph(std::span<const plugin::Launch> launches) {
  const Context::Use use(context_);
  try {
    return std::make_unique<Graph>(context_, lane_, launches);
  } catch (const Error& error) {
    // A vendor library may refuse to be captured, and single launches will show any other fault.
    if (error.status() == ISOBIT_INTERNAL) throw Error(ISOBIT_UNSUPPORTED, error.what());
    throw;
  }
}

std::unique_ptr<plugin::Pinned> allocate_pinned(const Context& context, uint64_t bytes) {
  const Context::Use use(context);
  return std::make_unique<Pinned>(context, bytes);
}

}  // namespace isobit::cuda
