// extract_lower and split_lu, and the start of a factor. Where each row's run lies follows from the
// pattern, and so is worked out once.
#include "plugins/webgpu/planners.hpp"

namespace isobit::webgpu {
namespace {

// `Own` in extract.wgsl.
struct ExtractParameters {
  uint32_t rows;
  uint32_t entries;
  uint32_t index_words;
  uint32_t starts_factor;
  uint32_t runs;
};

void list_runs(std::vector<uint32_t>& table, const plugin::Pattern& pattern, Portion portion) {
  int64_t offset = 0;
  for (int64_t row = 0; row <= pattern.rows(); ++row) {
    const KeptRun run = row < pattern.rows() ? pattern.kept(portion, row) : KeptRun{0, 0, -1};
    for (const int64_t value : {offset, run.begin, run.gap})
      table.push_back(static_cast<uint32_t>(value));
    offset += kept_count(run);
  }
}

}  // namespace

void plan_extracts(Plan& plan, const plugin::Sparse& problem) {
  const plugin::Pattern& pattern = problem.pattern;
  const int64_t index_words = element_bytes(problem.index_dtype) / 4;
  int output = 0;
  for (const plugin::Extract& extract : problem.extracts) {
    Step step{.shader = {"wide single extract"},
              .groups = divide_up(std::max(extract.entries, pattern.rows() + 1), 64),
              .work_per_group = 64 * 8};
    step.bind_words(0, {plugin::Sparse::columns_input}, pattern.entries() * index_words);
    step.bind_words(1, {plugin::Sparse::values_input}, pattern.entries());
    step.bind_words(2, {Slot::output_at(output + 1)}, extract.entries * index_words);
    step.bind_words(3, {Slot::output_at(output + 2)}, extract.entries);
    step.bind_words(4, {Slot::output_at(output)}, (pattern.rows() + 1) * index_words);
    step.set_own(ExtractParameters{
        static_cast<uint32_t>(pattern.rows()), static_cast<uint32_t>(extract.entries),
        static_cast<uint32_t>(index_words), static_cast<uint32_t>(extract.portion.starts_factor),
        static_cast<uint32_t>(plan.table.size())});
    plan.add(std::move(step));
    list_runs(plan.table, pattern, extract.portion);
    output += 3;
  }
}

}  // namespace isobit::webgpu
