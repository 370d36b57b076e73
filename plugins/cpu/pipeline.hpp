// One pass of an elementwise op on dense runs. Unless one kernel does it all, blocks that fit the
// first cache go through a few: widening, the map itself, and the hops to the output's dtype.
#pragma once

#include <array>
#include <optional>

#include "plugins/cpu/context.hpp"

namespace isobit::cpu {

// Of an element, as it lies in memory.
int64_t input_bits(const plugin::Pass& pass, size_t input);
int64_t output_bits(const plugin::Pass& pass);

class Pipeline {
 public:
  using Inputs = std::array<const std::byte*, 3>;

  Pipeline(const Kernels& kernels, const plugin::Pass& pass, bool stream);

  // `output` may be an input. Without `to_memory` it is scratch, and stays in the cache.
  void run(const Inputs& inputs, std::byte* output, int64_t count, bool to_memory) const;

 private:
  // A conversion, by either kind of kernel.
  struct Hop {
    MapKernel fused = nullptr;
    BlockKernel block = nullptr;
    void operator()(const std::byte* source, std::byte* target) const;
  };

  [[nodiscard]] Hop hop(Dtype from, Dtype to, bool saturate) const;
  void add_route(Dtype from, Dtype to, bool saturate);
  void run_block(Inputs inputs, std::byte* output, int64_t count, bool stream) const;

  Kernels kernels_;
  std::vector<int64_t> in_bits_;
  int64_t out_bits_;
  BlockConstants constants_;
  bool stream_;
  MapKernel fused_ = nullptr;
  std::optional<Hop> widen_;
  BlockKernel map_ = nullptr;
  std::vector<Hop> hops_;
};

}  // namespace isobit::cpu
