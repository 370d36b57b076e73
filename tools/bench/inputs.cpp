#include "tools/bench/inputs.hpp"

#include "conformance/cases/structures.hpp"

namespace isobit::bench {

using conformance::Fill;

std::span<const std::byte> Inputs::usual(const Benchmark& benchmark, size_t input, Dtype dtype) {
  if (input >= benchmark.inputs.size()) return {};
  const int64_t count = element_count(benchmark.inputs[input]);
  const Dtype part = describe(dtype).part;
  const bool is_bell = conformance::find_format(part) || benchmark.peer_work == Work::matmul;
  const Fill fill = benchmark.positive ? Fill::positive : is_bell ? Fill::bell : Fill::bits;
  conformance::Array& array = made_[{dtype, fill, input}];
  if (array.size() < count) {
    conformance::Random random(input, "bench");
    array = {dtype,
             {count},
             make_input({part, {is_complex(dtype) ? 2 * count : count}, fill}, random).bytes};
  }
  return std::span(array.bytes).first(packed_bytes(contiguous_layout(dtype, Shape{count})));
}

conformance::Array structured_input(const Benchmark& benchmark, size_t input) {
  conformance::Random random(input, "bench");
  return make_structured(
      *benchmark.structure, input,
      {benchmark.dtype, benchmark.inputs[input], Fill::bell, input == 0 ? -1 : -2}, random);
}

}  // namespace isobit::bench
