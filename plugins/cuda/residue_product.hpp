// Launches residue_product.cu. Everything here needs a Context::Use.
#pragma once

#include "plugins/cuda/context.hpp"

namespace isobit::cuda {

// Where a panel's product runs, and its memory.
struct PanelMemory {
  const Lane& lane;
  std::byte* rows;
  std::byte* columns;
  std::byte* workspace;
};

// Whether the kernel runs on this GPU.
bool has_residue_product(CUdevice device);

CUfunction load_residue_product(Context& context);

void enqueue_residue_product(CUfunction function, const ResidueParameters& parameters,
                             PanelMemory memory, const gpu::Limits& limits);

}  // namespace isobit::cuda
