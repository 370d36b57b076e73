#include "plugins/cpu/pipeline.hpp"

#include <isobit/arithmetic/cast.h>

#include <cstring>

namespace isobit::cpu {
namespace {

struct alignas(64) BlockBytes : std::array<std::byte, block_elements * 8> {};
constexpr BlockBytes zeros{};

int64_t bytes_of(int64_t count, int64_t bits) { return (count * bits + 7) >> 3; }

}  // namespace

int64_t input_bits(const plugin::Pass& pass, size_t input) {
  return pass.map == MAP_UNPACK ? 4 : 8 * element_bytes(pass.inputs[input].dtype);
}

int64_t output_bits(const plugin::Pass& pass) {
  return pass.map == MAP_PACK ? 4 : 8 * element_bytes(pass.output.dtype);
}

Pipeline::Pipeline(const Kernels& kernels, const plugin::Pass& pass, bool stream)
    : kernels_(kernels),
      out_bits_(output_bits(pass)),
      constants_{pass.keep, pass.flip},
      stream_(stream) {
  for (size_t input = 0; input < pass.inputs.size(); ++input)
    in_bits_.push_back(input_bits(pass, input));
  const Dtype out_dtype = pass.output.dtype;
  const Dtype dtype = pass.inputs.empty() ? out_dtype : pass.inputs.back().dtype;
  if (!pass.saturate) fused_ = kernels.elementwise->select(pass.map, dtype, out_dtype);
  if (fused_ != nullptr || pass.map == MAP_COPY) return;
  if (pass.map == MAP_CAST) {
    add_route(dtype, out_dtype, pass.saturate);
    return;
  }
  if (pass.map == MAP_UNPACK || pass.map == MAP_PACK) {
    if (dtype != out_dtype) add_route(dtype, out_dtype, false);
    hops_.insert(pass.map == MAP_PACK ? hops_.end() : hops_.begin(),
                 {nullptr, kernels.blocks->select_map(pass.map, dtype)});
    return;
  }
  Dtype carrier = dtype;
  if (dtype == ISOBIT_BOOL || (isobit_is_float(dtype) && dtype > ISOBIT_F32)) {
    carrier = isobit_next_hop(dtype, dtype);
    widen_ = hop(dtype, carrier, false);
    if (out_dtype != ISOBIT_BOOL) add_route(carrier, out_dtype, false);
    if (pass.map == MAP_FMA) carrier = ISOBIT_ODD_F32;
  }
  map_ = kernels.blocks->select_map(pass.map, carrier);
}

Pipeline::Hop Pipeline::hop(Dtype from, Dtype to, bool saturate) const {
  return {saturate ? nullptr : kernels_.elementwise->select(MAP_CAST, from, to),
          kernels_.blocks->select_hop(from, to, saturate)};
}

void Pipeline::add_route(Dtype from, Dtype to, bool saturate) {
  if (const Hop whole = hop(from, to, saturate); whole.fused != nullptr)
    return hops_.push_back(whole);
  const isobit_route route = isobit_find_route(from, to, saturate);
  for (const Dtype stop : std::span(route.stops, route.count)) {
    hops_.push_back(hop(from, stop, route.saturate));
    from = isobit_after_hop(stop);
  }
}

void Pipeline::Hop::operator()(const std::byte* source, std::byte* target) const {
  if (fused != nullptr) return fused(source, nullptr, target, block_elements, false);
  block(source, source, source, target, {});
}

void Pipeline::run(const Inputs& inputs, std::byte* output, int64_t count, bool to_memory) const {
  const bool stream = stream_ && to_memory;
  if (fused_ != nullptr) return fused_(inputs[0], inputs[1], output, count, stream);
  for (int64_t done = 0; done < count; done += block_elements) {
    Inputs block{zeros.data(), zeros.data(), zeros.data()};
    for (size_t input = 0; input < in_bits_.size(); ++input) {
      const int64_t bytes = bytes_of(block_elements, in_bits_[input]);
      block[input] = inputs[input] + bytes_of(done, in_bits_[input]);
      // Memory would stand idle while the later kernels run.
      for (int64_t line = 0; line < bytes; line += 64)
        __builtin_prefetch(block[input] + 2048 + line, 0, 2);
    }
    run_block(block, output + bytes_of(done, out_bits_), std::min(block_elements, count - done),
              stream);
  }
}

void Pipeline::run_block(Inputs inputs, std::byte* output, int64_t count, bool stream) const {
  std::array<BlockBytes, 3> padded;
  std::array<BlockBytes, 3> widened;
  std::array<BlockBytes, 2> results;
  for (size_t input = 0; input < in_bits_.size(); ++input) {
    if (count < block_elements) {
      const int64_t bytes = bytes_of(count, in_bits_[input]);
      std::fill_n(std::copy_n(inputs[input], bytes, padded[input].data()),
                  bytes_of(block_elements, in_bits_[input]) - bytes, std::byte{});
      inputs[input] = padded[input].data();
    }
    if (widen_) {
      (*widen_)(inputs[input], widened[input].data());
      inputs[input] = widened[input].data();
    }
  }
  const std::byte* result = inputs[0];
  if (map_ != nullptr) {
    map_(inputs[0], inputs[1], inputs[2], results[1].data(), constants_);
    result = results[1].data();
  }
  for (size_t index = 0; index < hops_.size(); ++index) {
    if (index + 1 == hops_.size() && hops_[index].fused != nullptr)
      return hops_[index].fused(result, nullptr, output, count, stream);
    hops_[index](result, results[index % 2].data());
    result = results[index % 2].data();
  }
  if (stream) return kernels_.blocks->stream(result, output, bytes_of(count, out_bits_));
  std::memmove(output, result, static_cast<size_t>(bytes_of(count, out_bits_)));
}

}  // namespace isobit::cpu
