// The elementwise ops, pass by pass: each task takes a stretch of the output, and stages what is
// not dense.
#include <atomic>

#include "plugins/cpu/by_element.hpp"
#include "plugins/cpu/functions.hpp"
#include "plugins/cpu/random.hpp"

namespace isobit::cpu {
namespace {

constexpr int64_t staged_elements = 1024;
constexpr int64_t staging_bytes = staged_elements * 8;
// An output this large would only push the inputs out of the caches.
constexpr int64_t streamed_from_bytes = int64_t{32} << 20;

bool goes_by_element(Map map, bool dense) {
  return map == MAP_TAKE || map == MAP_CHECK || (map == MAP_UNPACK && !dense);
}

void record_fault(uint32_t* record, int64_t element) {
  const std::atomic_ref word(record[element >> FAULT_BITS]);
  const auto low = static_cast<uint32_t>(element % (int64_t{1} << FAULT_BITS));
  for (uint32_t seen = word; low < seen && !word.compare_exchange_weak(seen, low);) {
  }
}

class PassRunner {
 public:
  PassRunner(const Context& context, plugin::Pass pass, bool stream)
      : pass_(std::move(pass)),
        // Even, to keep the parts of a complex number together, and the nibbles of a byte.
        task_elements_(round_up(context.task_elements(pass_.count), 2)),
        dense_(plugin::is_dense(pass_.output.walk) &&
               std::ranges::all_of(pass_.inputs, plugin::is_dense, &plugin::Elements::walk)) {
    if (pass_.map >= MAP_FUNCTION) {
      function_.emplace(context.kernels, pass_);
    } else if (pass_.is_random()) {
      random_.emplace(context.kernels, pass_, stream);
    } else if (!goes_by_element(pass_.map, dense_)) {
      pipeline_.emplace(context.kernels, pass_, stream);
    }
  }

  void run(const Context& context, const isobit_arguments& arguments, uint32_t* record) const {
    Pipeline::Inputs inputs{};
    for (size_t input = 0; input < pass_.inputs.size(); ++input) {
      inputs[input] = address_of(pass_.inputs[input].slot.bind(arguments));
    }
    std::byte* const output = address_of(pass_.output.slot.bind(arguments));
    const auto task = [&](int64_t index, std::byte* scratch) {
      const Range range = piece_of(pass_.count, task_elements_, index);
      if (goes_by_element(pass_.map, dense_)) {
        if (const auto failed = map_by_element(pass_, inputs, output, range))
          record_fault(record, *failed);
        return;
      }
      const int64_t step = dense_ ? range.count : staged_elements;
      for (int64_t done = 0; done < range.count; done += step) {
        map_staged(inputs, output, {range.first + done, std::min(step, range.count - done)},
                   scratch, record);
      }
      // Streaming stores are not ordered with the end of the task otherwise.
      std::atomic_thread_fence(std::memory_order_seq_cst);
    };
    context.parallel_for(divide_up(pass_.count, task_elements_), dense_ ? 0 : 4 * staging_bytes,
                         task);
  }

 private:
  void map_staged(Pipeline::Inputs inputs, std::byte* output, Range range, std::byte* scratch,
                  uint32_t* record) const {
    const auto [first, count] = range;
    for (size_t input = 0; input < pass_.inputs.size(); ++input) {
      const Walk& walk = pass_.inputs[input].walk;
      const int64_t bytes = element_bytes(pass_.inputs[input].dtype);
      if (is_run(walk, first, count)) {
        inputs[input] += walk_offset(&walk, first) * input_bits(pass_, input) / 8;
      } else {
        std::byte* staging = scratch + (input + 1) * staging_bytes;
        gather(walk, inputs[input], bytes, first, count, staging);
        inputs[input] = staging;
      }
    }
    const Walk& walk = pass_.output.walk;
    const int64_t bytes = element_bytes(pass_.output.dtype);
    const bool to_memory = is_run(walk, first, count);
    std::byte* const target =
        to_memory ? output + walk_offset(&walk, first) * output_bits(pass_) / 8 : scratch;
    if (pipeline_) {
      pipeline_->run(inputs, target, count, to_memory);
    } else if (random_) {
      random_->run(range, target, to_memory);
    } else if (const auto failed = function_->run(inputs[0], target, count); failed && record) {
      record_fault(record, first + *failed);
    }
    if (!to_memory) scatter(walk, output, bytes, first, count, scratch);
  }

  plugin::Pass pass_;
  int64_t task_elements_;
  bool dense_;
  std::optional<Pipeline> pipeline_;
  std::optional<FunctionMap> function_;
  std::optional<RandomMap> random_;
};

class ElementwiseKernel final : public plugin::Kernel {
 public:
  ElementwiseKernel(const Context& context, const plugin::Elementwise& problem)
      : context_(context), workspace_bytes_(problem.workspace_bytes), fault_(problem.fault) {
    int64_t written = 0;
    for (const plugin::Pass& pass : problem.passes)
      written += pass.count * element_bytes(pass.output.dtype);
    for (const plugin::Pass& pass : problem.passes)
      passes_.emplace_back(context, pass, written >= streamed_from_bytes);
  }

  [[nodiscard]] uint64_t workspace_bytes() const override { return workspace_bytes_; }

  void launch(const isobit_arguments& arguments) const override {
    auto* const record =
        fault_ ? array_at<uint32_t>(address_of(arguments.workspace), fault_->offset) : nullptr;
    for (const PassRunner& pass : passes_) pass.run(context_, arguments, record);
    if (fault_) fault_->raise({record, static_cast<size_t>(fault_->words)});
  }

 private:
  Context context_;
  uint64_t workspace_bytes_;
  std::optional<plugin::Fault> fault_;
  std::vector<PassRunner> passes_;
};

}  // namespace

KernelPointer prepare_exact(const Context& context, const plugin::Elementwise& problem) {
  return std::make_unique<ElementwiseKernel>(context, problem);
}

}  // namespace isobit::cpu
