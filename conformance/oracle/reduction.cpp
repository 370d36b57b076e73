// The reductions, cumsum and the pools.
#include <functional>
#include <numeric>

#include "conformance/oracle/sums.hpp"

namespace isobit::conformance {
namespace {

// Each output's elements of x, in order. Padding is -1.
using Group = std::vector<int64_t>;
using Groups = std::function<Group(int64_t output)>;

Answer sum_groups(const Call& call, const Shape& shape, const Groups& groups, bool is_mean) {
  const std::vector<Term> terms = terms_of(call, 0);
  Sums sums(call, shape);
  for (int64_t output = 0, count = element_count(shape); output < count; ++output) {
    const Group group = groups(output);
    for (const int64_t index : group) sums.add(index < 0 ? Term() : terms[index]);
    sums.finish(is_mean ? group.size() : 1);
  }
  return sums.take();
}

// Whether a later element takes the place of the one chosen so far.
bool replaces(std::string_view op, const Term& later, const Term& chosen) {
  if (std::isnan(chosen.value) || std::isnan(later.value)) return !std::isnan(chosen.value);
  const auto order = [&](const Term& term) {
    return std::tuple(term.value, term.low, op != "argmax" && !std::signbit(term.value));
  };
  return op == "amin" ? order(later) < order(chosen) : order(later) > order(chosen);
}

Answer choose_from_groups(const Call& call, const Shape& shape, const Groups& groups) {
  const Array& x = call.inputs[0];
  const std::vector<Term> terms = terms_of(call, 0);
  Array elements(x.dtype, shape);
  Array places(ISOBIT_I64, shape);
  for (int64_t output = 0; output < elements.size(); ++output) {
    Group group = groups(output);
    std::erase(group, -1);
    size_t best = 0;
    for (size_t at = 1; at < group.size(); ++at) {
      if (replaces(call.op, terms[group[at]], terms[group[best]])) best = at;
    }
    elements.copy_element(output, x, group[best]);
    places.set_bits(output, best);
  }
  return call.op == "argmax" ? Answer{places}
                             : answer_any_cast({"cast", {elements}, {}, call.out_dtype});
}

Answer answer_groups(const Call& call, const Shape& shape, const Groups& groups) {
  if (call.traced) {
    Answer answer;
    for (const int64_t index : groups(*call.traced)) {
      if (index >= 0) answer.sources.push_back({0, index});
    }
    return answer;
  }
  const bool is_mean = call.op == "mean" || call.op == "avg_pool2d";
  if (!is_mean && call.op != "sum") return choose_from_groups(call, shape, groups);
  if (!is_complex(call.out_dtype)) return sum_groups(call, shape, groups, is_mean);
  const Call parts{
      call.op, {call.inputs[0].parts()}, {}, describe(call.out_dtype).part, Detail::bits};
  const auto of_parts = [&](int64_t output) {
    Group group = groups(output / 2);
    for (int64_t& index : group) index = 2 * index + output % 2;
    return group;
  };
  return {{call.out_dtype, shape,
           sum_groups(parts, {2 * element_count(shape)}, of_parts, is_mean).output.bytes}};
}

}  // namespace

Answer answer_reduction(const Call& call) {
  const Array& x = call.inputs[0];
  const int64_t rank = std::ssize(x.shape);
  std::vector<int64_t> all_axes(rank);
  std::iota(all_axes.begin(), all_axes.end(), 0);
  const std::vector<int64_t> listed = call.integers("axis", all_axes);

  Layout kept = x.layout();
  Layout reduced = x.layout();
  Shape shape;
  for (const int64_t axis : all_axes) {
    const bool is_reduced =
        std::ranges::count(listed, axis) + std::ranges::count(listed, axis - rank) > 0;
    (is_reduced ? kept : reduced).shape[axis] = 1;
    if (!is_reduced || call.flag("keepdims")) shape.push_back(kept.shape[axis]);
  }
  const Group offsets = offsets_of(reduced);
  return answer_groups(call, shape, [&](int64_t output) {
    Group group = offsets;
    const int64_t start = offset_at(kept, output);
    for (int64_t& index : group) index += start;
    return group;
  });
}

Answer answer_pool(const Call& call) {
  const Shape& x = call.inputs[0].shape;
  const auto values = [&](const char* name, const Shape& fallback) {
    const Shape given = call.integers(name, fallback);
    return Shape{given[0], given[1 % given.size()], given[2 % given.size()],
                 given[3 % given.size()]};
  };
  const Shape kernel = values("kernel", {});
  const Shape stride = values("stride", kernel);
  const Shape padding = values("padding", {0});
  Shape shape{x[0], x[1], 0, 0};
  for (const size_t axis : {0, 1}) {
    int64_t& count = shape[2 + axis];
    while (count * stride[axis] + kernel[axis] <= padding[axis] + x[2 + axis] + padding[axis + 2])
      ++count;
  }
  return answer_groups(call, shape, [&](int64_t output) {
    Group group;
    for (int64_t tap = 0; tap < kernel[0] * kernel[1]; ++tap) {
      const int64_t row = output / shape[3] % shape[2] * stride[0] - padding[0] + tap / kernel[1];
      const int64_t column = output % shape[3] * stride[1] - padding[1] + tap % kernel[1];
      const bool inside = row >= 0 && row < x[2] && column >= 0 && column < x[3];
      group.push_back(inside ? (output / shape[3] / shape[2] * x[2] + row) * x[3] + column : -1);
    }
    return group;
  });
}

Answer answer_cumsum(const Call& call) {
  const Array& x = call.inputs[0];
  Layout starts = x.layout();
  const int64_t axis = (call.integers("axis", {-1})[0] + starts.rank) % starts.rank;
  const int64_t length = std::exchange(starts.shape[axis], 1);
  const int64_t stride = starts.strides[axis];
  const int64_t lag = call.flag("exclusive") ? 1 : 0;
  if (call.traced) {
    Answer answer;
    for (int64_t back = *call.traced / stride % length; back >= lag; --back)
      answer.sources.push_back({0, *call.traced - back * stride});
    return answer;
  }
  Answer answer{Array(call.out_dtype, x.shape)};
  const std::vector<Term> terms = terms_of(call, 0);
  Sums sums(call, {});
  for (const int64_t start : offsets_of(starts)) {
    for (int64_t at = 0; at < length; ++at) {
      if (at >= lag) sums.add(terms[start + (at - lag) * stride]);
      answer.output.set_bits(start + at * stride, sums.bits());
    }
    sums.clear();
  }
  return answer;
}

}  // namespace isobit::conformance
