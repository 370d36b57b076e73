#include <isobit/cpp/loader.hpp>

#include "conformance/cases/accumulators.hpp"
#include "conformance/cases/families.hpp"
#include "conformance/cases/structures.hpp"

namespace isobit::conformance {
namespace {

auto generator_for(std::string_view op) {
  static constexpr std::pair<std::string_view, void (*)(CaseList&)> generators[] = {
      {"add", add_arithmetic_cases},
      {"sub", add_arithmetic_cases},
      {"mul", add_arithmetic_cases},
      {"div", add_arithmetic_cases},
      {"fma", add_arithmetic_cases},
      {"maximum", add_arithmetic_cases},
      {"minimum", add_arithmetic_cases},
      {"less", add_arithmetic_cases},
      {"less_equal", add_arithmetic_cases},
      {"equal", add_arithmetic_cases},
      {"neg", add_arithmetic_cases},
      {"abs", add_arithmetic_cases},
      {"floor", add_arithmetic_cases},
      {"round", add_arithmetic_cases},
      {"relu", add_arithmetic_cases},
      {"sqrt", add_function_cases},
      {"rsqrt", add_function_cases},
      {"exp", add_function_cases},
      {"exp2", add_function_cases},
      {"log", add_function_cases},
      {"log2", add_function_cases},
      {"sin", add_function_cases},
      {"cos", add_function_cases},
      {"tanh", add_function_cases},
      {"erf", add_function_cases},
      {"sigmoid", add_function_cases},
      {"gelu", add_function_cases},
      {"random_bits", add_random_cases},
      {"random_uniform", add_random_cases},
      {"random_normal", add_random_cases},
      {"fft", add_fourier_cases},
      {"ifft", add_fourier_cases},
      {"rfft", add_fourier_cases},
      {"irfft", add_fourier_cases},
      {"cast", add_cast_cases},
      {"copy", add_copy_cases},
      {"where", add_where_cases},
      {"full", add_full_cases},
      {"concat", add_concat_cases},
      {"take", add_take_cases},
      {"sum", add_reduction_cases},
      {"mean", add_reduction_cases},
      {"amax", add_reduction_cases},
      {"amin", add_reduction_cases},
      {"argmax", add_reduction_cases},
      {"cumsum", add_cumsum_cases},
      {"max_pool2d", add_pool_cases},
      {"avg_pool2d", add_pool_cases},
      {"softmax", add_normalization_cases},
      {"layer_norm", add_normalization_cases},
      {"batch_norm", add_normalization_cases},
      {"matmul", add_matmul_cases},
      {"conv2d", add_conv2d_cases},
      {"spmv", add_sparse_cases},
      {"trsv", add_sparse_cases},
      {"ilu0", add_sparse_cases},
      {"ic0", add_sparse_cases},
      {"extract_lower", add_sparse_cases},
      {"split_lu", add_sparse_cases},
      {"partial_sum", add_partial_sum_cases},
      {"partial_matmul", add_partial_matmul_cases},
      {"merge_partials", add_merge_cases},
      {"round_partials", add_rounding_cases}};
  for (const auto& [name, generator] : generators) {
    if (name == op) return generator;
  }
  throw Error(ISOBIT_INTERNAL, "there are no conformance cases for " + std::string(op));
}

}  // namespace

std::string Case::name() const {
  return op + "/" + dtype_name(dtype()) + "/" + mode_name(mode) + "/" + label;
}

Call Case::make_raw_call(uint64_t seed) const {
  Random random(seed, name());
  Call call{op, {}, attributes, out_dtype};
  if (sparse) call.inputs = make_sparse_inputs(call, *sparse, name(), seed, true);
  call.is_sweep = !inputs.empty() && inputs[0].fill == Fill::counting;
  for (const InputSpec& input : inputs) {
    call.inputs.push_back(op.ends_with("_partials") ? make_accumulators(input, call, random)
                          : structure == nullptr
                              ? make_input(input, random)
                              : make_structured(*structure, call.inputs.size(), input, random));
  }
  return call;
}

Call Case::make_call(uint64_t seed) const {
  if (sparse) {
    const Call bare{op, {}, attributes, out_dtype};
    return {op, make_sparse_inputs(bare, *sparse, name(), seed, false), attributes, out_dtype};
  }
  Call call = make_raw_call(seed);
  if (property == Property::refusals) mend(call, consult_oracle(call).refused);
  return call;
}

void mend(Call& call, std::span<const int64_t> refused) {
  const Array zero(call.inputs.back().dtype, {});
  for (const int64_t index : refused) call.inputs.back().copy_element(index, zero, 0);
}

std::vector<Case> list_cases(Level level, uint64_t seed) {
  std::vector<Case> all;
  for (const isobit_op_info* op : list_ops()) {
    for (const Dtype dtype : std::span(op->dtypes, op->dtype_count)) {
      const size_t first = all.size();
      CaseList list(*op, dtype, level, seed, all);
      generator_for(op->name)(list);
      add_structured_cases(list);
      // An op with no bound must be exact in fast mode too.
      const std::span added = std::span(all).subspan(first);
      if (std::ranges::none_of(added, &Case::suits_fast)) added.front().suits_fast = true;
      for (size_t index = first, end = all.size(); index < end; ++index) {
        if (!all[index].suits_fast) continue;
        Case twin = all[index];
        twin.mode = ISOBIT_FAST;
        all.push_back(std::move(twin));
      }
    }
  }
  return all;
}

Shape random_shape(Random& random, int64_t most_rank, int64_t most_elements) {
  Shape shape;
  for (int64_t rank = random.between(1, most_rank); rank > 0; --rank) {
    const int64_t limit = std::min(most_elements, int64_t{1} << random.between(1, 9));
    const int64_t size = random.between(1, limit);
    shape.insert(shape.begin() + random.between(0, std::ssize(shape)), size);
    most_elements /= size;
  }
  return shape;
}

Shape random_broadcast(Random& random, Shape shape) {
  while (!shape.empty() && random.one_in(3)) shape.erase(shape.begin());
  for (int64_t& size : shape) {
    if (random.one_in(3)) size = 1;
  }
  return shape;
}

}  // namespace isobit::conformance
