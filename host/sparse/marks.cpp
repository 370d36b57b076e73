#include "host/sparse/marks.hpp"

#include <algorithm>
#include <functional>

#include "host/process.hpp"
#include "host/view.hpp"

namespace isobit::host {
namespace {

bool is_on(const PatternMark& mark, uint64_t offset, const Layout& layout) {
  return mark.offset == offset && same_layout(mark.layout, layout);
}

bool names(const PatternMark& mark, const std::weak_ptr<KnownPattern>& pattern) {
  return !mark.pattern.owner_before(pattern) && !pattern.owner_before(mark.pattern);
}

}  // namespace

// A pattern's kernels call their plugin as they go, so the caller lets go of these after the mutex.
template <class Condition>
std::vector<PatternMark> PatternMarks::take_if(Condition condition) {
  const auto gone = std::partition(marks_.begin(), marks_.end(), std::not_fn(condition));
  std::vector<PatternMark> taken(std::make_move_iterator(gone),
                                 std::make_move_iterator(marks_.end()));
  marks_.erase(gone, marks_.end());
  return taken;
}

void PatternMarks::drop_marked(uint64_t begin, uint64_t end) {
  std::vector<PatternMark> dropped;
  const std::lock_guard lock(state_mutex());
  dropped = take_if([=](const PatternMark& mark) { return mark.begin < end && begin < mark.end; });
  has_any_ = !marks_.empty();
}

void PatternMarks::add(PatternMark mark) {
  std::vector<PatternMark> dropped;
  const std::lock_guard lock(state_mutex());
  dropped = take_if([&](const PatternMark& old) {
    const bool is_replaced =
        mark.owner ? old.owner != nullptr : !old.owner && names(old, mark.pattern);
    return old.pattern.expired() || (is_replaced && is_on(old, mark.offset, mark.layout));
  });
  marks_.push_back(std::move(mark));
  has_any_ = true;
}

std::shared_ptr<KnownPattern> PatternMarks::with_columns(uint64_t offset,
                                                         const Layout& layout) const {
  const std::lock_guard lock(state_mutex());
  for (const PatternMark& mark : marks_) {
    if (mark.owner && is_on(mark, offset, layout)) return mark.owner;
  }
  return nullptr;
}

bool PatternMarks::hold_offsets(const std::shared_ptr<KnownPattern>& pattern, uint64_t offset,
                                const Layout& layout) const {
  const std::lock_guard lock(state_mutex());
  return std::ranges::any_of(marks_, [&](const PatternMark& mark) {
    return !mark.owner && names(mark, pattern) && is_on(mark, offset, layout);
  });
}

}  // namespace isobit::host
