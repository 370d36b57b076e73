#include "plugins/common/accumulation_passes.hpp"

#include <isobit/accumulator.h>
#include <isobit/arithmetic/format.h>

namespace isobit::plugin {
namespace {

// A shorter segment would cost more to merge than to add.
constexpr int64_t least_segment_terms = 256;

int64_t words_of(const Layout& layout) { return layout.shape[layout.rank - 1]; }

// One for each output, in C order.
Addends each_accumulator(const Layout& layout) {
  return {layout.dtype, layout.strides[layout.rank - 1],
          walk_along(layout, last_first(layout.rank - 1)), make_walk({})};
}

Addends each_element(const Layout& layout) {
  return {layout.dtype, 0, walk_along(layout, last_first(layout.rank)), make_walk({})};
}

// Of an op whose output holds accumulators.
AccumulationPass start_adding(const Request& request, AccumulationJob job) {
  const int64_t words = words_of(request.output());
  return {{.job = job,
           .words = words,
           .outputs = element_count(request.output()) / words,
           .output = each_accumulator(request.output())}};
}

AccumulationPass read_along_axes(const Request& request, AccumulationJob job) {
  request.refuse_attributes_but({"axis"});
  const Layout& x = request.inputs()[0];
  const std::span<const int64_t> listed = request.integers("axis");
  Axes kept = last_first(job == JOB_MERGE ? x.rank - 1 : x.rank);
  Axes reduced = memory_order(x);
  std::erase_if(kept, [&](int64_t axis) { return std::ranges::count(listed, axis) > 0; });
  std::erase_if(reduced, [&](int64_t axis) { return std::ranges::count(listed, axis) == 0; });
  AccumulationPass pass = start_adding(request, job);
  pass.parameters.terms = count_along(x, reduced);
  pass.parameters.a = {x.dtype, job == JOB_MERGE ? x.strides[x.rank - 1] : 0, walk_along(x, kept),
                       walk_along(x, reduced)};
  if (request.inputs().size() == 2) {
    pass.parameters.c = each_accumulator(request.inputs()[1]);
    pass.slots[2] = {1};
  }
  return pass;
}

AccumulationPass read_partial_product(const Request& request) {
  request.refuse_attributes_but({});
  const std::span<const Layout> inputs = request.inputs();
  const uint32_t column_axis = inputs[0].rank - 1;
  const uint32_t row_axis = column_axis - 1;
  // The axis of the terms gives way to the output's, along which the operand repeats.
  const auto factors = [](Layout layout, uint32_t term_axis, int64_t repeats) {
    const Walk terms = walk_along(layout, {term_axis});
    layout.shape[term_axis] = repeats;
    layout.strides[term_axis] = 0;
    return Addends{layout.dtype, 0, each_element(layout).starts, terms};
  };
  AccumulationPass pass = start_adding(request, JOB_ADD_PRODUCTS);
  pass.parameters.terms = inputs[0].shape[column_axis];
  pass.parameters.a = factors(inputs[0], column_axis, inputs[1].shape[column_axis]);
  pass.parameters.b = factors(inputs[1], row_axis, inputs[0].shape[row_axis]);
  pass.slots[1] = {1};
  if (inputs.size() == 3) {
    pass.parameters.c = each_element(inputs[2]);
    pass.slots[2] = {2};
  }
  return pass;
}

AccumulationPass read_rounding(const Request& request) {
  request.refuse_attributes_but({"mean", "relu"});
  const int64_t outputs = element_count(request.output());
  return {{.job = JOB_ROUND,
           .items = divide_up(outputs, request.output().dtype == ISOBIT_F4E2M1 ? 2 : 1),
           .words = words_of(request.inputs()[0]),
           .outputs = outputs,
           .mean = request.flag("mean") ? 1 : 0,
           .relu = request.flag("relu") ? 1 : 0,
           .a = each_accumulator(request.inputs()[0]),
           .output = each_element(request.output())}};
}

Accumulation checks_of_inputs(const Request& request, bool needs_integers) {
  Accumulation checks{{AccumulationPass{{.job = JOB_CLEAR_RECORD}}}};
  int64_t checked_words = 0;
  for (int index = 0; index < std::ssize(request.inputs()); ++index) {
    const Layout& input = request.inputs()[index];
    AccumulationPass& check = checks.passes.emplace_back();
    check.parameters = {.job = JOB_CHECK,
                        .items = element_count(input) / words_of(input),
                        .words = words_of(input),
                        .needs_integers = needs_integers ? 1 : 0,
                        .first_index = checked_words,
                        .a = each_accumulator(input)};
    check.slots[0] = {index};
    checked_words += element_count(input);
  }
  const int64_t record_words = (checked_words >> FAULT_BITS) + 1;
  checks.passes[0].parameters.items = record_words;
  checks.workspace_bytes = round_up(record_words * 4, 256);
  std::string cause = request.inputs().size() == 2 ? ", counting through a and then b," : "";
  cause += needs_integers
               ? " does not fit an accumulator of integers, which has no infinity or "
                 "fraction, and a count of at most 2^56; round it to a float"
               : " does not fit an accumulator, whose first word is at most 3, and whose "
                 "second, the count, is at most 2^56";
  checks.fault = {0, record_words, ISOBIT_NUMERICAL, "the word at index ", cause, 1, INT64_MAX};
  return checks;
}

// Segments leave their accumulators in the workspace, for another pass to merge.
void add_in_segments(Accumulation& problem, AccumulationPass pass, int64_t wanted_items) {
  AccumulationParameters& own = pass.parameters;
  const int64_t most = std::min(wanted_items / own.outputs, own.terms / least_segment_terms);
  own.segment_terms = divide_up(own.terms, std::max<int64_t>(most, 1));
  own.segments = most > 1 ? divide_up(own.terms, own.segment_terms) : 1;
  own.items = own.outputs * own.segments;
  if (own.segments == 1) return problem.passes.push_back(pass);
  AccumulationPass merge{{.job = JOB_MERGE,
                          .words = own.words,
                          .outputs = own.outputs,
                          .terms = own.segments,
                          .a = {ISOBIT_U64, 1, make_walk({{own.outputs, own.segments * own.words}}),
                                make_walk({{own.segments, own.words}})},
                          .output = own.output}};
  merge.slots[0] = pass.slots[3] = {Slot::workspace, static_cast<int64_t>(problem.workspace_bytes)};
  own.output = {ISOBIT_U64, 1, make_walk({{own.items, own.words}})};
  problem.workspace_bytes += round_up(own.items * own.words * 8, 256);
  problem.passes.push_back(pass);
  add_in_segments(problem, merge, wanted_items);
}

}  // namespace

std::optional<Accumulation> read_accumulation(const Request& request, int64_t wanted_items) {
  Accumulation problem;
  if (request.op() == "partial_sum") {
    add_in_segments(problem, read_along_axes(request, JOB_ADD_TERMS), wanted_items);
  } else if (request.op() == "partial_matmul") {
    add_in_segments(problem, read_partial_product(request), wanted_items);
  } else if (request.op() == "merge_partials") {
    problem = checks_of_inputs(request, false);
    add_in_segments(problem, read_along_axes(request, JOB_MERGE), wanted_items);
  } else if (request.op() == "round_partials") {
    problem = checks_of_inputs(request, !isobit_is_float(request.output().dtype));
    problem.passes.push_back(read_rounding(request));
  } else {
    return std::nullopt;
  }
  return problem;
}

}  // namespace isobit::plugin
