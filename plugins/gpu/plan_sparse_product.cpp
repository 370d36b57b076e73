// spmv: shares of about equal work, whatever the rows' lengths.
#include "plugins/common/fold.h"
#include "plugins/gpu/plan_sparse.hpp"

namespace isobit::gpu {
namespace {

using plugin::Sparse;

// As many as kernels/spmv.cl loads at once.
constexpr int64_t thread_terms = 8;

class ShareBuilder {
 public:
  std::vector<Share> shares;
  std::vector<Share> long_rows;
  std::vector<uint32_t> listed_rows;
  uint32_t partials = 0;

  void add_row(uint32_t row, uint32_t team) {
    std::vector<uint32_t>& rows = waiting_.at(std::countr_zero(team));
    rows.push_back(row);
    if (rows.size() * team == SPARSE_TILE) flush(team);
  }

  void add_long_row(uint32_t row, int64_t begin, int64_t end, int64_t segment) {
    const uint32_t first = partials;
    for (; begin < end; begin += segment) {
      shares.push_back({SHARE_SEGMENT, static_cast<uint32_t>(begin),
                        static_cast<uint32_t>(std::min(segment, end - begin)), partials++});
    }
    long_rows.push_back({SHARE_LONG_ROW, row, partials - first, first});
  }

  void finish() {
    for (uint32_t team = 1; team <= SPARSE_TILE; team *= 2) flush(team);
  }

 private:
  void flush(uint32_t team) {
    std::vector<uint32_t>& rows = waiting_.at(std::countr_zero(team));
    const auto count = static_cast<uint32_t>(rows.size());
    if (count == 0) return;
    if (rows.back() - rows.front() < count) {
      shares.push_back({SHARE_ROWS, rows.front(), count, team});
    } else {
      shares.push_back({SHARE_LISTED, static_cast<uint32_t>(listed_rows.size()), count, team});
      listed_rows.insert(listed_rows.end(), rows.begin(), rows.end());
    }
    rows.clear();
  }

  // For each size of team, the rows that do not yet fill a group.
  std::array<std::vector<uint32_t>, std::bit_width(unsigned{SPARSE_TILE})> waiting_;
};

}  // namespace

Plan plan_sparse_product(plugin::Device& device, const Sparse& problem, const Limits& limits,
                         int64_t chunk) {
  const plugin::Pattern& pattern = problem.pattern;
  pattern.check_short_indices();
  const int64_t segment = chunk > 0 ? chunk : thread_terms * SPARSE_TILE;
  ShareBuilder builder;
  for (uint32_t row = 0; row < pattern.rows(); ++row) {
    // Without f64 there are no partial sums to merge.
    if (limits.f64 && (pattern.length(row) + 1) / 2 > segment) {
      builder.add_long_row(row, pattern.offsets[row], pattern.offsets[row + 1], segment);
    } else {
      builder.add_row(row, team_for(pattern.length(row), thread_terms, limits));
    }
  }
  builder.finish();
  const int64_t first_shares = std::ssize(builder.shares);
  builder.shares.insert(builder.shares.end(), builder.long_rows.begin(), builder.long_rows.end());

  const std::vector<uint32_t> offsets(pattern.offsets.begin(), pattern.offsets.end());
  const std::vector<uint32_t> columns(pattern.columns.begin(), pattern.columns.end());
  Tables tables;
  const SparseProductParameters parameters{problem.dtype, tables.add(builder.shares),
                                           tables.add(builder.listed_rows), tables.add(offsets),
                                           tables.add(columns)};
  Plan plan{.workspace_bytes = builder.partials * sizeof(Tally),
            .kept_memory = tables.upload(device),
            .slots = {{{Sparse::values_input}, {Sparse::vector_input}, {Plan::kept}}}};
  const Module module{"spmv", ISOBIT_NO_DTYPE};
  plan.add(limits, {module, "spmv", 0, first_shares, parameters});
  plan.add(limits, {module, "spmv", first_shares, std::ssize(builder.long_rows), parameters});
  return plan;
}

}  // namespace isobit::gpu
