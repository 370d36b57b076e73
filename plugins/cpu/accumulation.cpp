#include "plugins/cpu/accumulation.hpp"

#include "plugins/common/accumulation.h"
#include "plugins/common/accumulation_passes.hpp"
#include "plugins/cpu/access.hpp"

namespace isobit::cpu {
namespace {

using Buffers = std::array<uint8_t*, 4>;
using Items = void (*)(const AccumulationParameters&, const Buffers&, Range);

// With ISOBIT_NO_DTYPE, for any dtype.
template <AccumulationJob job, Dtype dtype>
[[gnu::flatten]] void accumulate_items(const AccumulationParameters& pass, const Buffers& buffers,
                                       Range items) {
  for (int64_t item = items.first; item < items.first + items.count; ++item) {
    accumulate_item(&pass, job, dtype == ISOBIT_NO_DTYPE ? static_cast<Dtype>(pass.a.dtype) : dtype,
                    buffers[0], buffers[1], buffers[2], buffers[3], item);
  }
}

void round_items(const AccumulationParameters& pass, const Buffers& buffers, Range items) {
  for (int64_t item = items.first; item < items.first + items.count; ++item)
    round_item(&pass, buffers[0], buffers[3], item);
}

template <AccumulationJob job>
Items items_for_dtype(int64_t dtype) {
  switch (dtype) {
    case ISOBIT_F64: return accumulate_items<job, ISOBIT_F64>;
    case ISOBIT_F32: return accumulate_items<job, ISOBIT_F32>;
    case ISOBIT_F16: return accumulate_items<job, ISOBIT_F16>;
    case ISOBIT_BF16: return accumulate_items<job, ISOBIT_BF16>;
    default: return accumulate_items<job, ISOBIT_NO_DTYPE>;
  }
}

Items items_for(const AccumulationParameters& pass) {
  switch (pass.job) {
    case JOB_ADD_TERMS: return items_for_dtype<JOB_ADD_TERMS>(pass.a.dtype);
    case JOB_ADD_PRODUCTS: return items_for_dtype<JOB_ADD_PRODUCTS>(pass.a.dtype);
    case JOB_MERGE: return accumulate_items<JOB_MERGE, ISOBIT_U64>;
    default: return round_items;
  }
}

class AccumulationKernel final : public plugin::Kernel {
 public:
  AccumulationKernel(const Context& context, plugin::Accumulation problem)
      : context_(context), problem_(std::move(problem)) {}

  [[nodiscard]] uint64_t workspace_bytes() const override { return problem_.workspace_bytes; }

  void launch(const isobit_arguments& arguments) const override {
    for (const auto& [pass, slots] : problem_.passes) {
      Buffers buffers{};
      std::ranges::transform(slots, buffers.begin(), [&](plugin::Slot slot) {
        return array_at<uint8_t>(address_of(slot.bind(arguments)), 0);
      });
      if (pass.job == JOB_CHECK) {
        check(pass, buffers[0]);
      } else if (pass.job != JOB_CLEAR_RECORD) {
        share_out(pass, buffers);
      }
    }
  }

 private:
  // It reads few words of each accumulator, so one thread does it, and needs no record.
  void check(const AccumulationParameters& pass, const uint8_t* accumulators) const {
    const plugin::Fault& fault = *problem_.fault;
    for (int64_t item = 0; item < pass.items; ++item) {
      const int64_t index = check_item(&pass, accumulators, item);
      if (index >= 0) throw Error(fault.status, fault.before + std::to_string(index) + fault.after);
    }
  }

  void share_out(const AccumulationParameters& pass, const Buffers& buffers) const {
    const int64_t item_elements =
        pass.words + pass.segment_terms * (pass.job == JOB_MERGE ? pass.words : 1);
    const int64_t task_elements = context_.chunk > 0 ? context_.chunk : 32768;
    const int64_t per_task = std::max<int64_t>(task_elements / item_elements, 1);
    const Items run = items_for(pass);
    context_.parallel_for(divide_up(pass.items, per_task), 0, [&](int64_t task, std::byte*) {
      run(pass, buffers, piece_of(pass.items, per_task, task));
    });
  }

  Context context_;
  plugin::Accumulation problem_;
};

}  // namespace

KernelPointer prepare_accumulation(const Context& context, const plugin::Request& request) {
  // Enough items to even out the threads' speeds.
  auto problem = plugin::read_accumulation(request, int64_t{16} * context.threads);
  return problem ? std::make_unique<AccumulationKernel>(context, std::move(*problem)) : nullptr;
}

}  // namespace isobit::cpu
