// cumsum. A short line is one thread's. A long one is cut into segments, whose totals go up a tree
// and come down as prefixes. A line that one binding cannot reach goes piece by piece, and the
// tree's root carries its sum from each to the next.
#include "plugins/common/axes.hpp"
#include "plugins/webgpu/planners.hpp"

namespace isobit::webgpu {
namespace {

constexpr int64_t scan_group = 64;
// An element takes at most 64 trips, and a node 22.
constexpr int64_t longest_short_line = 256;
constexpr int64_t fan = 64;

// `Own` in scan.wgsl.
struct ScanParameters {
  Format output;
  uint32_t is_signed;
  uint32_t is_exclusive;
  uint32_t segment;
  uint32_t segments;
  uint32_t has_totals;
  uint32_t totals;
  uint32_t children;
  uint32_t is_root;
};

class Scan {
 public:
  Scan(Plan& plan, const plugin::Request& request)
      : plan_(plan),
        are_integers_(request.inputs()[0].dtype != ISOBIT_F32),
        common_{.output = Format::of(request.output().dtype),
                .is_signed = request.inputs()[0].dtype == ISOBIT_I32 ? 1U : 0U,
                .is_exclusive = request.flag("exclusive") ? 1U : 0U},
        operands_{{{{0}, 4}, {}, {}, {{Slot::output}, common_.output.bytes}}} {}

  [[nodiscard]] const Operands& operands() const { return operands_; }

  void add_short(const Box& lines, const Box& line) {
    ScanParameters own = common_;
    own.segment = static_cast<uint32_t>(line.count());
    own.segments = 1;
    add_stage("prefix_elements", lines, line, own, 0);
  }

  // The roots are the first nodes in the workspace.
  void add_piece(const Box& lines, const Box& piece) {
    std::vector<Level> levels;
    int64_t nodes = lines.count();
    int64_t width = piece.count();
    do {
      width = divide_up(width, fan);
      levels.push_back({nodes, width});
      nodes += width * lines.count();
    } while (width > fan);
    levels.push_back({0, 1});

    const auto add_level = [&](const char* elements, const char* children, size_t index) {
      ScanParameters own = common_;
      own.segment = fan;
      own.segments = static_cast<uint32_t>(levels[index].width);
      own.has_totals = 1;
      own.totals = static_cast<uint32_t>(levels[index].first_node);
      own.is_root = index + 1 == levels.size() ? 1 : 0;
      if (index == 0) return add_stage(elements, lines, piece, own, nodes);
      own.children = static_cast<uint32_t>(levels[index - 1].first_node);
      add_stage(children, lines, {{{levels[index - 1].width, {}}}}, own, nodes);
    };
    for (size_t index = 0; index + 1 < levels.size(); ++index)
      add_level("sum_elements", "sum_children", index);
    for (size_t index = levels.size(); index-- > 0;)
      add_level("prefix_elements", "prefix_children", index);
  }

 private:
  struct Level {
    int64_t first_node;
    int64_t width;
  };

  void add_stage(const std::string& stage, const Box& lines, const Box& terms,
                 const ScanParameters& own, int64_t nodes) {
    const bool reads_integers = are_integers_ && stage.ends_with("elements");
    Step step{
        .shader = {"wide single formats elements accumulator rounding scan",
                   std::string("const ARE_INTEGERS = ") + (reads_integers ? "true" : "false") +
                       "; fn visit(segment: Segment) { " + stage + "(segment); }"},
        .groups = divide_up(lines.count() * own.segments, scan_group),
        .work_per_group = scan_group * own.segment * 8};
    step.walk(operands_, lines, terms);
    step.bind_words(workspace_binding, {Slot::workspace}, nodes * sum_words);
    step.set_own(own);
    plan_.add(std::move(step));
  }

  Plan& plan_;
  bool are_integers_;
  ScanParameters common_;
  Operands operands_;
};

}  // namespace

void plan_cumsum(Plan& plan, const plugin::Request& request) {
  request.refuse_attributes_but({"axis", "exclusive"});
  require_word_inputs(request);
  const Layout& x = request.inputs()[0];
  Box lines;
  Box line;
  for (const uint32_t axis : plugin::memory_order(x)) {
    (axis == request.integers("axis")[0] ? line : lines)
        .add(x.shape[axis], {x.strides[axis], 0, 0, request.output().strides[axis]});
  }
  Scan scan(plan, request);
  const Lanes spans = plan.spans_for(scan.operands(), 2);
  if (line.count() <= longest_short_line && line.cut(longest_short_line, spans).size() == 1) {
    for (const Box& some : lines.cut(most_indices, spans)) scan.add_short(some, line);
    return;
  }
  // From four leaves on, a tree has at most twice as many nodes.
  for (const Box& some : lines.cut(plan.most_sums() / 8, spans)) {
    plan.clear(0, some.count() * sum_words);
    for (const Box& piece : line.cut(plan.most_sums() / some.count() / 2 * fan, spans))
      scan.add_piece(some, piece);
  }
}

}  // namespace isobit::webgpu
