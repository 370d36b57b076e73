#include <cmath>

#include "conformance/cases/cases.hpp"
#include "testing/catch.hpp"

using namespace isobit;
using namespace isobit::conformance;

namespace {

using Values = std::vector<float>;
using Indices = std::vector<int32_t>;

template <class T>
Array line(const std::vector<T>& values) {
  const auto bytes = std::as_bytes(std::span(values));
  return {dtype_of<T>, {std::ssize(values)}, {bytes.begin(), bytes.end()}};
}

// A place that stores nothing.
constexpr float gap = -999;

Call call_of(const char* op, const std::vector<Values>& rows, Attributes attributes = {},
             const Values& vector = {}) {
  Indices offsets{0};
  Indices columns;
  Values values;
  for (const Values& row : rows) {
    for (int32_t column = 0; column < std::ssize(row); ++column) {
      if (row[column] == gap) continue;
      columns.push_back(column);
      values.push_back(row[column]);
    }
    offsets.push_back(static_cast<int32_t>(values.size()));
  }
  Call call{op, {line(offsets), line(columns), line(values)}, std::move(attributes), ISOBIT_F32};
  if (!vector.empty()) call.inputs.push_back(line(vector));
  return call;
}

// Whether its outputs are the matrices, one after another.
bool gives(const Call& call, const std::vector<std::vector<Values>>& matrices) {
  Answer answer = consult_oracle(call);
  answer.later_outputs.insert(answer.later_outputs.begin(), answer.output);
  Arrays expected;
  for (const std::vector<Values>& matrix : matrices) {
    for (const Array& tensor : call_of("", matrix).inputs) expected.push_back(tensor);
  }
  return answer.refused.empty() && same_bits(answer.later_outputs, expected);
}

bool gives_vector(const Call& call, const Values& expected) {
  const Answer answer = consult_oracle(call);
  return answer.refused.empty() && same_bits(answer.output, line(expected));
}

int64_t failing_row(const Call& call) {
  const std::vector<int64_t> refused = consult_oracle(call).refused;
  return refused.empty() ? -1 : refused[0];
}

}  // namespace

TEST_CASE("the oracle multiplies only stored entries, and rounds each row once") {
  CHECK(gives_vector(call_of("spmv", {{1, 0x1p-24F, 0x1p-149F}, {}, {-0.0F}, {gap, gap, gap, 0}},
                             {}, {1, 1, 0.5, INFINITY}),
                     {0x1.000002p0F, 0, 0, NAN}));
}

TEST_CASE("the oracle solves with the triangle that the flags name") {
  CHECK(gives_vector(call_of("trsv", {{}, {1}, {1, 1}}, {{"unit_diagonal", true}}, {1, 2, 3}),
                     {1, 1, 1}));
  const auto solves = [](const Attributes& attributes, const Values& x) {
    return gives_vector(call_of("trsv", {{2, 3}, {1, 4}}, attributes, {8, 16}), x);
  };
  CHECK(solves({}, {4, 3}));
  CHECK(solves({{"lower", false}}, {-2, 4}));
  CHECK(solves({{"transpose", true}}, {2, 4}));
  CHECK(solves({{"lower", false}, {"transpose", true}}, {4, 1}));
  CHECK(solves({{"unit_diagonal", true}}, {8, 8}));
  CHECK(solves({{"shift", -6}}, {-2, -9}));
}

TEST_CASE("the oracle factors without fill, and shifts every diagonal") {
  CHECK(gives(call_of("ilu0", {{2, 4, 6}, {1, 5}, {3, 12, 1}}),
              {{{2, 4, 6}, {0.5, 3}, {1.5, 2, -8}}}));
  CHECK(gives(call_of("ilu0", {{gap, 4}, {1, 5}}, {{"shift", 2}}), {{{2, 4}, {0.5, 5}}}));
  CHECK(gives(call_of("ic0", {{4, NAN}, {2, 10, NAN}, {4, 8, 33}}), {{{2}, {1, 3}, {2, 2, 5}}}));
  // Added first, the shift would be lost, and the tie would go to the even value.
  CHECK(gives(call_of("ilu0", {{1, 1}, {-0x1p-24F, 1}}, {{"shift", 0x1p-60}}),
              {{{1, 1}, {-0x1p-24F, 0x1.000002p0F}}}));
}

TEST_CASE("the oracle names the lowest row whose pivot fails") {
  CHECK(failing_row(call_of("ilu0", {{1, 2}, {2, 4}, {gap, gap, 0}})) == 1);
  CHECK(failing_row(call_of("ilu0", {{1, 2}, {2}})) == 1);
  CHECK(failing_row(call_of("ilu0", {{1, 2}, {2}}, {{"shift", 1e-60}})) == 1);
  CHECK(failing_row(call_of("ilu0", {{1}, {2, -3}})) == -1);
  CHECK(failing_row(call_of("ic0", {{1}, {2, 3}})) == 1);
  CHECK(failing_row(call_of("trsv", {{INFINITY}, {gap, 0}}, {{"lower", false}}, {1, 1})) == 0);
  CHECK(failing_row(call_of("ic0", {{0.25}}, {{"threshold", 0.25}})) == 0);
  CHECK(failing_row(call_of("ic0", {{0.3F}}, {{"threshold", 0.3}})) == -1);
}

TEST_CASE("the oracle splits a matrix at its diagonal") {
  const std::vector<Values> matrix{{1, 2}, {3, gap}, {gap, -0.0F}};
  CHECK(gives(call_of("extract_lower", matrix), {{{1}, {3}, {gap, -0.0F}}}));
  CHECK(gives(call_of("split_lu", matrix), {{{}, {3}, {gap, -0.0F}}, {{1, 2}, {}, {}}}));
}

TEST_CASE("a wrong element of a sparse op is traced to the inputs of its row") {
  const auto sources = [](Call call, size_t output, int64_t element) {
    call.traced = element;
    call.traced_output = output;
    std::string text;
    for (const Source& source : consult_oracle(call).sources)
      text += std::to_string(source.input) + ":" + std::to_string(source.index) + " ";
    return text;
  };
  const std::vector<Values> matrix{{4, 1}, {1, 4}};
  CHECK(sources(call_of("trsv", matrix, {}, {1, 1}), 0, 1) == "3:1 2:2 2:3 ");
  CHECK(sources(call_of("ic0", matrix), 2, 2) == "2:3 2:2 ");
  CHECK(sources(call_of("split_lu", matrix), 5, 2) == "2:3 ");
  CHECK(sources(call_of("split_lu", matrix), 4, 2).empty());
}

TEST_CASE("a sparse case's pattern stays as its values change, and its pivots are sound") {
  int compared = 0;
  for (const Case& test : list_cases(Level::quick, 7)) {
    if (!test.sparse || test.sparse->size > 200) continue;
    INFO(test.name());
    const Call call = test.make_call(8);
    const Call other = test.make_call(9);
    CHECK(
        (same_bits(call.inputs[0], other.inputs[0]) && same_bits(call.inputs[1], other.inputs[1])));
    CHECK((failing_row(call) >= 0) == (test.property == Property::absent_pivot));
    ++compared;
  }
  REQUIRE(compared > 300);
}
