// The elementwise ops and the moves. A thread takes four elements.
#include "plugins/webgpu/planners.hpp"

namespace isobit::webgpu {
namespace {

using plugin::Pass;

// `Own` in pass.wgsl.
struct PassParameters {
  Format input;
  Format output;
  uint64_t keep;
  uint64_t flip;
  uint32_t saturates;
};

// WGSL for the result's bits, from the words x, y and z.
struct Formula {
  int map;
  const char* f32;
  const char* i32;
  const char* u32 = i32;
};

constexpr Formula formulas[] = {
    {MAP_COPY, nullptr, "x"},
    {MAP_MASK, nullptr, "(x & step.own.keep.x) ^ step.own.flip.x"},
    {MAP_ADD, "add_f32(x, y)", "x + y"},
    {MAP_SUB, "add_f32(x, y ^ SIGN)", "x - y"},
    {MAP_MUL, "multiply_f32(x, y)", "x * y"},
    {MAP_DIV, "divide_f32(x, y)", "divide_i32(x, y)", "divide_u32(x, y)"},
    {MAP_FMA, "fma_f32(x, y, z)", "x * y + z"},
    {MAP_MAXIMUM, "maximum_f32(x, y)", "u32(max(i32(x), i32(y)))", "max(x, y)"},
    {MAP_MINIMUM, "minimum_f32(x, y)", "u32(min(i32(x), i32(y)))", "min(x, y)"},
    {MAP_LESS, "u32(less_f32(x, y))", "u32(i32(x) < i32(y))", "u32(x < y)"},
    {MAP_LESS_EQUAL, "u32(less_f32(x, y) | equal_f32(x, y))", "u32(i32(x) <= i32(y))",
     "u32(x <= y)"},
    {MAP_EQUAL, "u32(equal_f32(x, y))", "u32(x == y)"},
    {MAP_RELU, "maximum_f32(x, 0u)", "x & ~sign_fill(x)"},
    {MAP_NEG, nullptr, "0u - x"},
    {MAP_ABS, nullptr, "magnitude_i32(x)"},
    {MAP_FLOOR, "floor_f32(x)", nullptr},
    {MAP_ROUND, "round_f32(x)", nullptr},
    {MAP_FUNCTION + ISOBIT_FUNCTION_SQRT, "sqrt_f32(x)", nullptr}};

// Nothing unless the pass is arithmetic on words.
std::optional<std::string> operation_of(const Pass& pass) {
  const Formula* formula = std::ranges::find(formulas, int{pass.map}, &Formula::map);
  if (formula == std::end(formulas) || pass.inputs.empty()) return std::nullopt;
  const Dtype dtype = pass.inputs[0].dtype;
  const char* expression = dtype == ISOBIT_F32   ? formula->f32
                           : dtype == ISOBIT_I32 ? formula->i32
                           : dtype == ISOBIT_U32 ? formula->u32
                                                 : nullptr;
  if (expression == nullptr) return std::nullopt;
  return "const INPUTS = " + std::to_string(pass.inputs.size()) +
         "; const OUTPUT_BYTES = " + std::to_string(element_bytes(pass.output.dtype)) +
         "u; fn operate(x: u32, y: u32, z: u32) -> u32 { return " + expression + "; }";
}

// The function of moves.wgsl that does the pass, if one does.
const char* move_of(const Pass& pass) {
  switch (pass.map) {
    case MAP_COPY:
    case MAP_MASK: return pass.inputs.empty() ? "fill" : "mask";
    case MAP_WHERE: return "choose";
    case MAP_TAKE: return "take";
    case MAP_CHECK: return "check";
    case MAP_CAST: return "convert";
    default: return nullptr;
  }
}

// Each operand's walk has merged other axes, so this parts them again wherever any walk does. In a
// pass that can fail, the third lane counts the elements.
Box common_box(const Pass& pass, bool can_fail) {
  const Walk counting{1, {pass.count}, {can_fail ? 1 : 0}};
  const Walk unused{1, {pass.count}, {0}};
  std::array walks{unused, unused, counting, pass.output.walk};
  std::ranges::transform(pass.inputs, walks.begin(), &plugin::Elements::walk);
  std::array<size_t, 4> axes{};
  Box box;
  for (int64_t left = pass.count; left > 1;) {
    int64_t size = left;
    for (size_t lane = 0; lane < walks.size(); ++lane)
      size = std::min(size, walks[lane].sizes[axes[lane]]);
    Lanes strides{};
    for (size_t lane = 0; lane < walks.size(); ++lane) {
      Walk& walk = walks[lane];
      strides[lane] = walk.strides[axes[lane]];
      walk.strides[axes[lane]] *= size;
      walk.sizes[axes[lane]] /= size;
      if (walk.sizes[axes[lane]] == 1) ++axes[lane];
    }
    box.add(size, strides);
    left /= size;
  }
  return box;
}

// A short run does not repay the building of a second shader.
bool suits_vectors(const Box& box) {
  return box.axes.size() == 1 && box.count() >= 1024 &&
         std::ranges::all_of(box.axes[0].strides,
                             [](int64_t stride) { return stride == 0 || stride == 1; });
}

Step start_step(const plugin::Request& request, const Pass& pass) {
  Step step{.work_per_group = 1024};
  if (const std::optional<std::string> operation = operation_of(pass)) {
    step.shader = {"wide single formats pass elements arithmetic", *operation};
    if (pass.output.dtype != ISOBIT_BOOL)
      step.aligned_shader = {"wide single formats pass vectors", *operation};
  } else if (const char* move = move_of(pass)) {
    step.shader = {"wide formats pass elements moves",
                   std::string("fn visit(place: vec4u) { ") + move + "(place); }"};
  } else {
    request.refuse(std::string(request.op()));
  }
  const Dtype to = pass.output.dtype;
  const Dtype from = pass.inputs.empty() ? to : pass.inputs.back().dtype;
  const bool saturates = pass.saturate || (isobit_is_float(from) && !isobit_is_float(to));
  step.set_own(PassParameters{.input = Format::of(from),
                              .output = Format::of(to),
                              .keep = pass.map == MAP_COPY ? UINT64_MAX : pass.keep,
                              .flip = pass.flip,
                              .saturates = saturates ? 1U : 0U});
  return step;
}

void plan_pass(Plan& plan, Step step, const Pass& pass, const std::optional<plugin::Fault>& fault) {
  Operands operands{};
  const auto operand_of = [](const plugin::Elements& elements) {
    return Operand{elements.slot, element_bytes(elements.dtype)};
  };
  std::ranges::transform(pass.inputs, operands.begin(), operand_of);
  operands[output_lane] = operand_of(pass.output);
  const bool can_fail = pass.map == MAP_TAKE || pass.map == MAP_CHECK;
  if (can_fail) step.bind_words(workspace_binding, {Slot::workspace, fault->offset}, 1);

  // An index may name any of these, so they must all be bound at once.
  Box taken;
  for (int64_t axis = 0; axis < pass.taken.rank; ++axis)
    taken.add(pass.taken.sizes[axis], {pass.taken.strides[axis]});
  plan.check_reach((taken.span(0) + 1) * operands[0].element_bytes);
  Lanes spans = plan.spans_for(operands);
  spans[0] -= taken.span(0);

  const auto add_piece = [&](const Box& piece, bool has_vectors) {
    Step own = step;
    if (!has_vectors) own.aligned_shader.reset();
    own.walk(operands, piece, taken);
    own.groups = divide_up(piece.count(), own.work_per_group);
    plan.add(std::move(own));
  };
  for (Box piece : common_box(pass, can_fail).cut(most_indices, spans)) {
    if (step.aligned_shader && suits_vectors(piece)) {
      Box::Axis& run = piece.axes[0];
      const int64_t rest = run.size % 4;
      run.size -= rest;
      add_piece(piece, true);
      for (size_t lane = 0; lane < spans.size(); ++lane)
        piece.origin[lane] += run.size * run.strides[lane];
      run.size = rest;
    }
    if (piece.count() > 0) add_piece(piece, false);
  }
}

void check_dtypes(const plugin::Request& request) {
  const std::string op(request.op());
  if (op == "copy" || op == "concat" || op == "full" || op == "where" || op == "take") {
    if (request.output().dtype == ISOBIT_F4E2M1) request.refuse(op + " of f4e2m1");
  } else if (op == "cast") {
    if (request.inputs()[0].dtype == ISOBIT_F4E2M1) request.refuse("cast from f4e2m1");
    if (request.output().dtype == ISOBIT_F4E2M1) request.refuse("cast into f4e2m1");
  } else if (!request.inputs().empty()) {
    require_word_inputs(request);
  }
}

}  // namespace

void plan_elementwise(Plan& plan, const plugin::Request& request) {
  const std::string op(request.op());
  const std::optional<plugin::Elementwise> problem = plugin::read_elementwise(request);
  if (!problem) request.refuse(op);
  check_dtypes(request);
  if (problem->fault) plan.record = *problem->fault;
  for (const Pass& pass : problem->passes) {
    if (problem->fault && std::max(pass.count, pass.limit) >> FAULT_BITS != 0)
      request.refuse(op + " that checks 2^31 elements or more");
    plan_pass(plan, start_step(request, pass), pass, problem->fault);
  }
}

}  // namespace isobit::webgpu
