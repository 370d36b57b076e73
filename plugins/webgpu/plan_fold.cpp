// The reductions and matmul. An output with few terms is made by one team of threads. Otherwise its
// terms are cut into segments, whose sums meet in the workspace.
#include <bit>

#include "plugins/common/axes.hpp"
#include "plugins/webgpu/planners.hpp"

namespace isobit::webgpu {
namespace {

constexpr int64_t fold_group = 64;
// A term takes at most 10 trips to find and 21 to add.
constexpr int64_t most_terms_per_thread = 1024;
// About what fills a large GPU.
constexpr int64_t busy_threads = 1 << 18;

enum class Stage : uint32_t { whole, part, finish };

// `Own` in fold_parameters.wgsl.
struct FoldParameters {
  Format input;
  Format bias;
  Format output;
  uint64_t divisor;
  uint32_t is_mean;
  uint32_t has_relu;
  Stage stage;
  uint32_t team;
  uint32_t segment;
  uint32_t groups_per_segment;
  uint32_t order_flip;
};

struct Fold {
  std::string_view kind;  // TERMS in fold.wgsl.
  Operands operands;
  Box outputs;
  Box terms;
  FoldParameters parameters;
  int64_t chunk;
};

struct Sharing {
  int64_t team;
  int64_t segment;
  bool is_dense = false;  // Whether dense_sum.wgsl takes the segments.
};

Sharing share_terms(const Fold& fold) {
  const int64_t terms = fold.terms.count();
  const int64_t outputs = fold.outputs.count();
  // The least that keeps the device busy, if that is not too little to repay a thread's start.
  const int64_t fair = divide_up(terms, divide_up(busy_threads, outputs));
  const bool is_run = fold.terms.axes.size() == 1 && fold.terms.axes[0].strides[0] == 1;
  if (fold.kind == "VALUES" && is_run && terms >= 4096) {
    const int64_t wanted = fold.chunk > 0 ? fold.chunk : 256 * std::max<int64_t>(fair, 32);
    return {256, round_up(std::min<int64_t>(wanted, 256 * 256), 1024), true};
  }
  // Neighbouring threads should read neighbouring elements, of terms or else of outputs.
  const auto distance = [](const Box& box) {
    if (box.axes.empty()) return INT64_MAX;
    return std::abs(box.axes[0].strides[0]) + std::abs(box.axes[0].strides[1]);
  };
  const bool shares = outputs < fold_group || distance(fold.terms) < distance(fold.outputs);
  const auto useful = static_cast<int64_t>(std::bit_floor(static_cast<uint64_t>(terms / 16) | 1));
  const int64_t team = shares ? std::min(useful, fold_group) : 1;
  const int64_t each = fold.chunk > 0 ? divide_up(fold.chunk, team) : std::max<int64_t>(fair, 128);
  return {team, team * std::min(each, most_terms_per_thread)};
}

void add_stage(Plan& plan, Fold fold, Stage stage, Sharing sharing) {
  const int64_t outputs = fold.outputs.count();
  const int64_t terms = fold.terms.count();
  const int64_t teams = sharing.is_dense ? 1 : fold_group / sharing.team;
  const int64_t groups_per_segment = divide_up(outputs, teams);
  Step step{.groups = groups_per_segment * std::max<int64_t>(divide_up(terms, sharing.segment), 1),
            .work_per_group = teams * (std::min(terms, sharing.segment) + sum_words)};
  step.shader =
      sharing.is_dense
          ? Shader{"wide single formats accumulator fold_parameters dense_sum"}
          : Shader{"wide single formats elements accumulator rounding fold_parameters fold",
                   "const TERMS = " + std::string(fold.kind) + ";"};
  if (terms == 0) {
    fold.operands[0] = fold.operands[1] = {};
    fold.terms = {{{0, {}}}};
  }
  step.walk(fold.operands, fold.outputs, fold.terms);
  if (stage != Stage::whole)
    step.bind_words(workspace_binding, {Slot::workspace}, outputs * sum_words);
  fold.parameters.stage = stage;
  fold.parameters.team = static_cast<uint32_t>(sharing.team);
  fold.parameters.segment = static_cast<uint32_t>(sharing.segment);
  fold.parameters.groups_per_segment = static_cast<uint32_t>(groups_per_segment);
  step.set_own(fold.parameters);
  plan.add(std::move(step));
}

void plan_fold(Plan& plan, const Fold& fold) {
  const Sharing sharing = share_terms(fold);
  // Where the tensors do not fit, the terms and the outputs each get half of a binding.
  const Lanes whole_spans = plan.spans_for(fold.operands);
  Lanes term_spans = plan.spans_for(fold.operands, 2);
  Lanes output_spans{};
  for (size_t lane = 0; lane < term_spans.size(); ++lane) {
    term_spans[lane] = std::max(term_spans[lane], whole_spans[lane] - fold.outputs.span(lane));
    output_spans[lane] = whole_spans[lane] - std::min(fold.terms.span(lane), term_spans[lane]);
  }
  const int64_t batch = std::min(fold.outputs.count(), plan.most_sums());
  const int64_t most_terms = std::min(most_indices, most_indices / batch * sharing.segment);
  const std::vector<Box> pieces = fold.terms.cut(most_terms, term_spans);
  const bool is_whole =
      !sharing.is_dense && pieces.size() == 1 && fold.terms.count() <= sharing.segment;

  Fold part = fold;
  for (const Box& outputs : fold.outputs.cut(is_whole ? most_indices : batch, output_spans)) {
    part.outputs = outputs;
    if (is_whole) {
      add_stage(plan, part, Stage::whole, sharing);
      continue;
    }
    plan.clear(0, outputs.count() * sum_words);
    for (const Box& terms : pieces) {
      part.terms = terms;
      add_stage(plan, part, Stage::part, sharing);
    }
    part.terms = {{{0, {}}}};
    add_stage(plan, part, Stage::finish, {1, 1});
  }
}

// With no axes yet.
Fold start_fold(const plugin::Request& request, std::string_view kind) {
  Fold fold{.kind = kind,
            .parameters = {.input = Format::of(request.inputs()[0].dtype),
                           .output = Format::of(request.output().dtype)},
            .chunk = static_cast<int64_t>(request.raw().chunk)};
  for (int input = 0; input < std::ssize(request.inputs()); ++input)
    fold.operands[input] = {{input}, element_bytes(request.inputs()[input].dtype)};
  fold.operands[output_lane] = {{Slot::output}, fold.parameters.output.bytes};
  return fold;
}

}  // namespace

void plan_reduction(Plan& plan, const plugin::Request& request) {
  request.refuse_attributes_but({"axis"});
  require_word_inputs(request);
  const std::string_view op = request.op();
  const Layout& x = request.inputs()[0];
  Fold fold = start_fold(request, op == "amax" || op == "amin" ? "EXTREMES"
                                  : x.dtype == ISOBIT_F32      ? "VALUES"
                                                               : "INTEGERS");
  for (const uint32_t axis : plugin::memory_order(x)) {
    if (std::ranges::count(request.integers("axis"), axis) > 0) {
      fold.terms.add(x.shape[axis], {x.strides[axis]});
    } else {
      fold.outputs.add(x.shape[axis], {x.strides[axis], 0, 0, request.output().strides[axis]});
    }
  }
  if (fold.terms.count() == 0) fold.terms = {{{0, {}}}};
  fold.parameters.is_mean = op == "mean" ? 1 : 0;
  fold.parameters.divisor = static_cast<uint64_t>(fold.terms.count());
  fold.parameters.order_flip = op == "amin" ? UINT32_MAX : 0;
  plan_fold(plan, fold);
}

void plan_matmul(Plan& plan, const plugin::Request& request) {
  request.refuse_attributes_but({"relu"});
  require_word_inputs(request);
  const Layout& a = request.inputs()[0];
  const Layout& b = request.inputs()[1];
  const Layout bias = request.inputs().size() > 2 ? request.inputs()[2] : Layout{};
  if (bias.dtype == ISOBIT_F64) request.refuse("a bias of f64");
  Fold fold = start_fold(request, "PRODUCTS");
  if (bias.dtype != ISOBIT_NO_DTYPE) fold.parameters.bias = Format::of(bias.dtype);
  fold.parameters.has_relu = request.flag("relu") ? 1 : 0;
  const uint32_t rows = a.rank - 2;
  const uint32_t columns = a.rank - 1;
  for (const uint32_t axis : plugin::last_first(a.rank)) {
    fold.outputs.add(request.output().shape[axis],
                     {axis == columns ? 0 : a.strides[axis], axis == rows ? 0 : b.strides[axis],
                      bias.strides[axis], request.output().strides[axis]});
  }
  const int64_t terms = a.shape[columns];
  fold.terms.add(terms, terms == 0 ? Lanes{} : Lanes{a.strides[columns], b.strides[rows]});
  plan_fold(plan, fold);
}

}  // namespace isobit::webgpu
