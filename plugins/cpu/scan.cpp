// cumsum: the rounds of plugins/common/scan.h, on the host's threads.
#include "plugins/common/scan.h"

#include "plugins/common/scan.hpp"
#include "plugins/cpu/access.hpp"

namespace isobit::cpu {
namespace {

class ScanKernel final : public plugin::Kernel {
 public:
  ScanKernel(const Context& context, const plugin::Scan& problem)
      : context_(context),
        task_elements_(context.task_elements(problem.parameters.lines * problem.parameters.length)),
        scan_(plugin::cut_scan(
            problem,
            divide_up(problem.parameters.lines * problem.parameters.length, task_elements_))) {}

  [[nodiscard]] uint64_t workspace_bytes() const override {
    return plugin::scan_workspace_bytes(scan_);
  }

  void launch(const isobit_arguments& arguments) const override {
    const auto dtype = static_cast<Dtype>(scan_.folding.dtype);
    const auto out_dtype = static_cast<Dtype>(scan_.folding.out_dtype);
    if (dtype == ISOBIT_F32 && out_dtype == dtype)
      return run(arguments, Is<ISOBIT_F32>(), Is<ISOBIT_F32>());
    if (dtype == ISOBIT_F64 && out_dtype == dtype)
      return run(arguments, Is<ISOBIT_F64>(), Is<ISOBIT_F64>());
    run(arguments, dtype, out_dtype);
  }

 private:
  template <Dtype dtype>
  using Is = std::integral_constant<Dtype, dtype>;

  template <class Type>
  void run(const isobit_arguments& arguments, Type dtype, Type out_dtype) const {
    const auto* const x = array_at<uint8_t>(address_of(arguments.inputs[0]), 0);
    auto* const output = array_at<uint8_t>(address_of(arguments.outputs[0]), 0);
    auto* const sums = array_at<int64_t>(address_of(arguments.workspace), 0);
    const int64_t terms = std::min(scan_.segment_terms, scan_.length);
    if (scan_.segments > 1) {
      for_each_item(
          scan_.lines * (scan_.segments - 1), terms, [&](int64_t item) __attribute__((flatten)) {
            sum_segment(&scan_, dtype, x, sums, item);
          });
      for (const bool across : {false, true}) {
        for_each_item(across ? scan_.lines * scan_.words : plugin::block_items(scan_), SCAN_BLOCK,
                      [&](int64_t item) { add_up_segments(&scan_, sums, across, item); });
      }
    }
    for_each_item(
        scan_.lines * scan_.segments, terms, [&](int64_t item) __attribute__((flatten)) {
          write_segment(&scan_, dtype, out_dtype, x, sums, output, item);
        });
  }

  template <class Work>
  void for_each_item(int64_t count, int64_t item_elements, Work work) const {
    const int64_t per_task = std::max<int64_t>(task_elements_ / item_elements, 1);
    context_.parallel_for(divide_up(count, per_task), 0, [&](int64_t task, std::byte*) {
      const Range items = piece_of(count, per_task, task);
      for (int64_t at = 0; at < items.count; ++at) work(items.first + at);
    });
  }

  Context context_;
  int64_t task_elements_;
  ScanParameters scan_;
};

}  // namespace

KernelPointer prepare_exact(const Context& context, const plugin::Scan& problem) {
  return std::make_unique<ScanKernel>(context, problem);
}

}  // namespace isobit::cpu
