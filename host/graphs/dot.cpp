#include "host/graphs/dot.hpp"

#include <map>
#include <ranges>
#include <set>

namespace isobit::host {
namespace {

struct Access {
  std::string node;
  const View* view;
  bool writes;
};

std::string label_of(const View& view) {
  return dtype_name(view.layout.dtype) + " " + text_of(view.layout);
}

std::string in_quotes(std::string_view text) {
  std::string result = "\"";
  for (const char letter : text) {
    if (letter == '"' || letter == '\\') result += '\\';
    result += letter;
  }
  return result + '"';
}

// Whether nothing that was written before `write` can still be seen in `view`.
bool covers(const View& write, const View& view) {
  const bool is_whole = write.buffer == view.buffer && is_contiguous(write.layout) &&
                        packed_bytes(write.layout) == write.buffer->memory.bytes();
  return is_whole || same_view(write, view);
}

class Drawing {
 public:
  void add_node(const std::string& node, const std::string& label, const char* shape) {
    nodes_ += fmt::format("  {} [label={}, shape={}];\n", node, in_quotes(label), shape);
  }

  // Draws the edges from the earlier accesses that this one must follow.
  void add_access(const Access& access) {
    bool is_fed = false;
    for (const Access& earlier : history_ | std::views::reverse) {
      if (earlier.node == access.node || !(earlier.writes || access.writes)) continue;
      if (!overlap(*earlier.view, *access.view)) continue;
      add_edge(earlier.node, access);
      is_fed = true;
      if (earlier.writes && covers(*earlier.view, *access.view)) break;
    }
    if (!is_fed && !access.writes && !access.view->buffer->memory.is_placeholder()) {
      const auto [known, is_new] =
          captures_.emplace(access.view->buffer.get(), fmt::format("tensor{}", captures_.size()));
      if (is_new) add_node(known->second, label_of(*access.view), "cylinder");
      add_edge(known->second, access);
    }
    history_.push_back(access);
  }

  [[nodiscard]] std::string text() const { return "digraph isobit {\n" + nodes_ + edges_ + "}\n"; }

 private:
  void add_edge(const std::string& from, const Access& to) {
    if (!drawn_.emplace(from, to.node).second) return;
    edges_ += fmt::format("  {} -> {} [{}];\n", from, to.node,
                          to.writes ? "style=dashed" : "label=" + in_quotes(label_of(*to.view)));
  }

  std::vector<Access> history_;
  std::map<const Buffer*, std::string> captures_;
  std::set<std::pair<std::string, std::string>> drawn_;
  std::string nodes_;
  std::string edges_;
};

}  // namespace

std::string to_dot(const Recording& recording) {
  Drawing drawing;
  const auto add_arguments = [&](const std::vector<View>& views, const char* kind, bool writes) {
    for (size_t index = 0; index < views.size(); ++index) {
      const std::string node = fmt::format("{}{}", kind, index);
      drawing.add_node(node, fmt::format("{} {}", kind, index), "ellipse");
      drawing.add_access({node, &views[index], writes});
    }
  };
  add_arguments(recording.inputs, "input", true);
  for (size_t index = 0; index < recording.nodes.size(); ++index) {
    const Node& op = recording.nodes[index];
    const std::string node = fmt::format("op{}", index);
    drawing.add_node(node, op.kernel->op(), "box");
    for (size_t operand = 0; operand < op.operands.size(); ++operand) {
      drawing.add_access({node, &op.operands[operand], op.writes(operand)});
    }
  }
  add_arguments(recording.outputs, "output", false);
  return drawing.text();
}

}  // namespace isobit::host
