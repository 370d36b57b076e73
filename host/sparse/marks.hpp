// A buffer's note of which of its bytes hold a pattern that the host has checked.
#pragma once

#include <atomic>
#include <isobit/cpp/layout.hpp>
#include <memory>
#include <vector>

namespace isobit::host {

class KnownPattern;

struct PatternMark {
  uint64_t offset;  // Of the view, whose bytes are [begin, end).
  Layout layout;
  uint64_t begin;
  uint64_t end;
  std::weak_ptr<KnownPattern> pattern;
  std::shared_ptr<KnownPattern> owner;  // Set on the columns, and not on the offsets.
};

class PatternMarks {
 public:
  // For bytes that may be about to change.
  void drop(uint64_t begin, uint64_t end) {
    if (has_any_.load(std::memory_order_relaxed)) drop_marked(begin, end);
  }
  // A mark on columns takes the place of any other on them.
  void add(PatternMark mark);
  // The pattern whose columns this view holds, or NULL.
  [[nodiscard]] std::shared_ptr<KnownPattern> with_columns(uint64_t offset,
                                                           const Layout& layout) const;
  [[nodiscard]] bool hold_offsets(const std::shared_ptr<KnownPattern>& pattern, uint64_t offset,
                                  const Layout& layout) const;

 private:
  void drop_marked(uint64_t begin, uint64_t end);
  template <class Condition>
  std::vector<PatternMark> take_if(Condition condition);

  std::vector<PatternMark> marks_;  // Guarded by the state mutex.
  std::atomic<bool> has_any_ = false;
};

}  // namespace isobit::host
