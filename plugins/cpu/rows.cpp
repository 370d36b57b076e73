// softmax and layer_norm, with all the steps of a row done while it is in the cache.
#include "plugins/cpu/simd/rows.hpp"

#include <isobit/arithmetic/functions/function.h>

#include <cmath>

#include "plugins/cpu/access.hpp"

namespace isobit::cpu {
namespace {

class RowsKernel final : public plugin::Kernel {
 public:
  RowsKernel(const Context& context, const Rows& rows)
      : context_(context),
        rows_(rows),
        along_(plugin::make_walk({{rows.length, 1}})),
        task_rows_(
            std::max<int64_t>(context.task_elements(rows.count * rows.length) / rows.length, 1)) {}

  void launch(const isobit_arguments& arguments) const override {
    const auto tensor = [&](isobit_binding binding) {
      return FloatTensor(context_.kernels, static_cast<Dtype>(rows_.dtype), address_of(binding));
    };
    const FloatTensor x = tensor(arguments.inputs[0]);
    const FloatTensor output = tensor(arguments.outputs[0]);
    const int64_t length = rows_.length;
    const int64_t room = round_up(length, widest_vector);
    const auto task = [&](int64_t index, std::byte* memory) {
      auto* const values = array_at<float>(memory, 0);
      const auto weights = [&](int input) {
        return rows_.is_softmax != 0
                   ? nullptr
                   : tensor(arguments.inputs[input]).read(along_, 0, length, values + input * room);
      };
      const float* const gamma = weights(1);
      const float* const beta = weights(2);
      const Range rows = piece_of(rows_.count, task_rows_, index);
      for (int64_t row = rows.first; row < rows.first + rows.count; ++row) {
        const float* given = x.at(walk_offset(&rows_.starts, row)).read(along_, 0, length, values);
        const FloatTensor target = output.at(walk_offset(&rows_.out_starts, row));
        float* const result = target.direct() != nullptr ? target.direct() : values;
        if (rows_.is_softmax != 0) {
          softmax(given, values, result);
        } else {
          layer_norm(given, gamma, beta, values, result);
        }
        if (result == values) target.write(along_, 0, length, values);
      }
    };
    context_.parallel_for(divide_up(rows_.count, task_rows_), 3 * room * sizeof(float), task);
  }

 private:
  // RN(the sum of a, or of a times b, / divisor).
  float total(isobit_estimate estimate, const float* a, const float* b, int64_t divisor) const {
    uint32_t bits = 0;
    if (!isobit_decide(ISOBIT_F32, estimate, divisor, &bits)) {
      ExactSum sum;
      context_.kernels.sum->add_exactly(a, b, rows_.length, sum);
      bits = sum.round(ISOBIT_F32, divisor);
    }
    return isobit_f32_of_bits(bits);
  }

  void softmax(const float* x, float* values, float* result) const {
    const Kernels& kernels = context_.kernels;
    const int64_t length = rows_.length;
    kernels.rows->subtract(x, kernels.rows->maximum(x, length), length, values);
    auto* const bytes = reinterpret_cast<std::byte*>(values);
    // Every f32 input is known to be decided.
    kernels.functions->apply(ISOBIT_FUNCTION_EXP, ISOBIT_F32, bytes, bytes, length);
    const float sum = total(kernels.sum->estimate(values, length), values, nullptr, 1);
    kernels.rows->divide(values, sum, nullptr, nullptr, length, result);
  }

  void layer_norm(const float* x, const float* gamma, const float* beta, float* values,
                  float* result) const {
    const Kernels& kernels = context_.kernels;
    const int64_t length = rows_.length;
    kernels.rows->subtract(x, total(kernels.sum->estimate(x, length), x, nullptr, length), length,
                           values);
    const float variance = total(kernels.rows->squares(values, length), values, values, length);
    const float deviation =
        std::sqrt(variance + isobit_f32_of_bits(static_cast<uint32_t>(rows_.epsilon)));
    kernels.rows->divide(values, deviation, gamma, beta, length, result);
  }

  Context context_;
  Rows rows_;
  Walk along_;
  int64_t task_rows_;
};

}  // namespace

KernelPointer prepare_rows(const Context& context, const Rows& rows) {
  return std::make_unique<RowsKernel>(context, rows);
}

}  // namespace isobit::cpu
