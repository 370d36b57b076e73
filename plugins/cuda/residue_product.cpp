#include "plugins/cuda/residue_product.hpp"

#include "plugins/cuda/residue_tiles.hpp"

namespace isobit::cuda {
namespace {

using hopper::column_run;
using plugin::divide_up;
static_assert(BYTE_SUM_LINES % column_run == 0);

// The first axis is that of the terms; `strides` are those of the others, in lines.
template <size_t Rank>
CUtensorMap map_lines(std::byte* start, const std::array<cuuint64_t, Rank>& sizes,
                      std::array<cuuint64_t, Rank - 1> strides,
                      const std::array<cuuint32_t, Rank>& box) {
  for (cuuint64_t& stride : strides) stride *= sizes[0];
  constexpr std::array<cuuint32_t, 5> steps{1, 1, 1, 1, 1};
  CUtensorMap map{};
  check(driver().cuTensorMapEncodeTiled(
            &map, CU_TENSOR_MAP_DATA_TYPE_UINT8, Rank, start, sizes.data(), strides.data(),
            box.data(), steps.data(), CU_TENSOR_MAP_INTERLEAVE_NONE, CU_TENSOR_MAP_SWIZZLE_128B,
            CU_TENSOR_MAP_L2_PROMOTION_L2_128B, CU_TENSOR_MAP_FLOAT_OOB_FILL_NONE),
        "describe a product's residues");
  return map;
}

hopper::Side side_of(const PackedLines& lines) {
  return {static_cast<int32_t>(lines.padded_count), static_cast<int32_t>(lines.batches)};
}

}  // namespace

bool has_residue_product(CUdevice device) {
  return device_attribute(device, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR) == 9 &&
         device_attribute(device, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR) == 0;
}

CUfunction load_residue_product(Context& context) {
  CUfunction function = context.function({"residue_product", ISOBIT_NO_DTYPE}, "multiply_residues");
  allow_shared_bytes(function, hopper::shared_bytes);
  return function;
}

// Each line and each tile takes over 128 bytes of the workspace, so 32 bits count them.
void enqueue_residue_product(CUfunction function, const ResidueParameters& parameters,
                             PanelMemory memory, const gpu::Limits& limits) {
  const Panel& panel = parameters.product.panel;
  const auto terms = static_cast<cuuint64_t>(panel.padded_terms);
  const auto all_lines = [&](const PackedLines& side) {
    return static_cast<cuuint64_t>(parameters.moduli.count * side.batches * side.padded_count);
  };
  const int64_t tiles =
      parameters.segments * parameters.moduli.count * panel.batches *
      divide_up(panel.rows.padded_count, hopper::cluster_groups * hopper::tile_rows) *
      divide_up(panel.columns.padded_count, hopper::tile_columns);
  hopper::ResidueProduct product{
      .row_map = map_lines<2>(memory.rows + panel.rows.residues, {terms, all_lines(panel.rows)},
                              {1}, {hopper::stage_terms, hopper::tile_rows}),
      // Place 8j + 2q + k of a run gets its column 16q + 2j + k.
      .column_map = map_lines<5>(memory.columns + panel.columns.residues,
                                 {terms, 2, 4, 8, all_lines(panel.columns) / column_run},
                                 {1, 16, 2, column_run},
                                 {hopper::stage_terms, 2, 4, 8,
                                  hopper::tile_columns / hopper::cluster_groups / column_run}),
      .sums = reinterpret_cast<uint8_t*>(memory.workspace + panel.sums),
      .rows = side_of(panel.rows),
      .columns = side_of(panel.columns),
      .batches = static_cast<int32_t>(panel.batches),
      .steps = static_cast<int32_t>(panel.padded_terms / hopper::stage_terms),
      .tiles = static_cast<int32_t>(tiles),
      .moduli = parameters.moduli};
  const int64_t clusters = std::min(tiles, limits.compute_units / hopper::cluster_groups);
  void* argument = &product;
  launch_kernel(memory.lane, function,
                {.groups = clusters * hopper::cluster_groups,
                 .threads = hopper::group_threads,
                 .shared_bytes = hopper::shared_bytes,
                 .overlaps = true},
                &argument);
}

}  // namespace isobit::cuda
