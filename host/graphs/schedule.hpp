// A finished graph: where each operand of each op lies, but for the few addresses that a replay
// brings.
#pragma once

#include "host/graphs/recording.hpp"

namespace isobit::host {

class Schedule {
 public:
  // A replay's bases are these two, and then its inputs and outputs.
  static constexpr size_t arena_base = 0;    // Intermediates and workspaces, by their lifetimes.
  static constexpr size_t records_base = 1;  // The workspaces that must last until it has ended.
  static constexpr size_t first_argument = 2;

  explicit Schedule(Recording recording);

  [[nodiscard]] const Recording& recording() const { return recording_; }
  [[nodiscard]] uint64_t arena_bytes() const { return arena_bytes_; }
  [[nodiscard]] uint64_t record_bytes() const { return record_bytes_; }
  [[nodiscard]] uint64_t unshared_bytes() const { return unshared_bytes_; }
  // The sparse ops whose patterns lie outside the graph.
  [[nodiscard]] std::span<const Node* const> pattern_readers() const { return pattern_readers_; }

  // Throws unless a replay may have these inputs and outputs.
  void check(std::span<const View> arguments, size_t input_count) const;
  void note_writes(std::span<const View> arguments) const;
  // Calls visit(view) for each tensor outside the graph that a replay writes.
  template <class Visit>
  void for_each_written(std::span<const View> arguments, Visit visit) const {
    for (size_t index = 0; index < arguments.size(); ++index) {
      if (arguments_[index].is_written) visit(arguments[index]);
    }
    for (const auto& [view, is_written] : captures_) {
      if (is_written) visit(*view);
    }
  }

  // Calls visit(kernel, operands, workspace) for each op.
  template <class Visit>
  void for_each_op(const Bindings& bases, Visit visit) const {
    const auto bind = [&](const Place& place) {
      if (place.base == Place::fixed) return place.binding;
      return isobit_binding{bases[place.base].memory,
                            bases[place.base].offset + place.binding.offset};
    };
    Bindings operands;
    for (const Step& step : steps_) {
      operands.clear();
      for (const Place& place : step.operands) operands.push_back(bind(place));
      in_context(step.kernel->op(), [&] { visit(*step.kernel, operands, bind(step.workspace)); });
    }
  }

  // The last op that uses the memory of an op's operand; nothing if the application can see it.
  // Ops are counted as for_each_op visits them.
  [[nodiscard]] std::optional<size_t> last_use(size_t op, size_t operand) const {
    return steps_[op].operands[operand].last_use;
  }

 private:
  struct Place {
    static constexpr size_t fixed = SIZE_MAX;
    size_t base = fixed;
    isobit_binding binding{};  // With a base, its offset from that.
    std::optional<size_t> last_use{};
  };
  struct Step {
    const Kernel* kernel;
    std::vector<Place> operands;
    Place workspace;
  };
  struct Argument {
    const View* recorded;
    std::string name;
    bool is_written = false;
    uint64_t alignment = 1;  // Views of it may have wider dtypes.
  };
  // A tensor outside the graph that an op uses.
  struct Capture {
    const View* view;
    bool is_written;
  };

  void lay_out();
  void note_use(const View& view, bool writes, std::optional<size_t> argument);
  void check_patterns_stay();
  void check_argument(const Argument& argument, const View& view) const;

  Recording recording_;
  std::vector<Step> steps_;
  std::vector<Argument> arguments_;
  std::vector<Capture> captures_;
  std::vector<const Node*> pattern_readers_;
  uint64_t arena_bytes_ = 0;
  uint64_t record_bytes_ = 0;
  uint64_t unshared_bytes_ = 0;
};

}  // namespace isobit::host
