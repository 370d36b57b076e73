#include <cmath>
#include <map>
#include <set>

#include "conformance/cases/structures.hpp"
#include "conformance/checks/check.hpp"
#include "conformance/checks/judge.hpp"
#include "conformance/checks/monitor.hpp"
#include "testing/catch.hpp"

using namespace isobit;
using namespace isobit::conformance;

namespace {

Array singles(const Shape& shape, const std::vector<float>& values) {
  const auto bytes = std::as_bytes(std::span(values));
  return {ISOBIT_F32, shape, {bytes.begin(), bytes.end()}};
}

}  // namespace

TEST_CASE("the oracle gives answers that were worked out by hand") {
  const auto answer = [](const Call& call) { return consult_oracle(call).output; };
  REQUIRE(answer({"sum", {singles({3}, {1, 0x1p-24F, 0x1p-149F})}, {}, ISOBIT_F32}).bits(0) ==
          0x3F800001);
  REQUIRE(answer({"sum", {singles({1}, {-0.0F})}, {}, ISOBIT_F32}).bits(0) == 0);
  REQUIRE(answer({"mean", {singles({2}, {-0x1p-149F, 0})}, {}, ISOBIT_F32}).bits(0) == 0x80000000);
  REQUIRE(answer({"mean", {singles({0}, {})}, {}, ISOBIT_F32}).bits(0) == 0x7FC00000);
  REQUIRE(answer({"cast", {singles({1}, {65520})}, {}, ISOBIT_F16}).bits(0) == 0x7C00);
  REQUIRE(
      answer({"matmul", {singles({1}, {0}), singles({1}, {INFINITY})}, {}, ISOBIT_F32}).bits(0) ==
      0x7FC00000);
  const Call padded{"conv2d",
                    {singles({1, 1, 1, 2}, {1, 2}), singles({1, 1, 1, 2}, {10, 1})},
                    {{"padding", {0, 1, 0, 0}}},
                    ISOBIT_F32};
  REQUIRE(answer(padded).bytes == singles({2}, {1, 12}).bytes);
}

TEST_CASE("one bit fails an exact case, and a fast one fails past its bound or the user's limit") {
  const Answer answer =
      consult_oracle({"sum", {singles({8}, std::vector<float>(8, 0.1875F))}, {}, ISOBIT_F32});
  Array output = answer.output;
  output.set_bits(0, answer.output.bits(0) + 1);
  REQUIRE(judge(output, answer, ISOBIT_EXACT, {}).status == Status::failed);
  REQUIRE(judge(output, answer, ISOBIT_FAST, {}).status == Status::passed);
  REQUIRE(judge(output, answer, ISOBIT_FAST, 0).status == Status::failed);
  // Nine roundings of 2^-24 of 1.5 are 6.75 of its last places.
  output.set_bits(0, answer.output.bits(0) + 7);
  REQUIRE(judge(output, answer, ISOBIT_FAST, {}).status == Status::failed);
}

TEST_CASE("structured inputs have the products that their names promise") {
  constexpr int64_t side = 37;
  const auto product = [&](const char* name, int64_t terms) {
    const Case test{.op = "matmul",
                    .values = ISOBIT_F32,
                    .label = name,
                    .inputs = {{ISOBIT_F32, {side, terms}, Fill::bell, -1},
                               {ISOBIT_F32, {terms, side}, Fill::bell, -2}},
                    .out_dtype = ISOBIT_F64,
                    .structure = &find_structure(name)};
    std::vector<double> values(side * side);
    consult_oracle(test.make_call(0))
        .output.read_each(0, side * side, [&](int64_t at, uint64_t bits) {
          values[at] = std::bit_cast<double>(bits);
        });
    return values;
  };
  const std::vector<double> orthogonal = product("orthogonal", side);
  const std::vector<double> triangular = product("triangular", side);
  for (int64_t at = 0; at < side * side; ++at) {
    REQUIRE(std::fabs(orthogonal[at] - (at / side == at % side ? 1 : 0)) < 1e-6);
    REQUIRE((triangular[at] == 0) == (at % side > at / side));
  }
  for (const int64_t terms : {50, 51}) {
    for (const char* name : {"cancelling", "wide-cancelling"})
      REQUIRE(product(name, terms) == std::vector<double>(side * side));
    // In f64, the 29 bits that f32 lacks are a one and zeros.
    for (const char* name : {"ties", "worst"}) {
      for (const double value : product(name, terms))
        REQUIRE(std::bit_cast<uint64_t>(value) % (1 << 29) == 1 << 28);
    }
  }
}

TEST_CASE("case names are unique") {
  std::set<std::string> names;
  const std::vector<Case> cases = list_cases(Level::exhaustive, 0);
  for (const Case& test : cases) names.insert(test.name());
  REQUIRE(names.size() == cases.size());
}

TEST_CASE("an output of zeros fails every fast case that has a bound") {
  for (const Case& test : list_cases(Level::quick, 0)) {
    if (test.mode != ISOBIT_FAST || test.property == Property::threads) continue;
    const Answer answer = consult_oracle(test.make_call(0));
    if (answer.tolerances.empty()) continue;
    INFO(test.name());
    CHECK(judge(Array(answer.output.dtype, answer.output.shape), answer, ISOBIT_FAST, {}).status ==
          Status::failed);
  }
}

TEST_CASE("each thread case is really split, and workers run some of it") {
  Monitor cpu("cpu", {});
  std::set<std::string> ops;
  uint64_t before = 0;
  uint64_t after = 0;
  isobit_count_tasks(nullptr, &before);
  for (const Case& test : list_cases(Level::quick, 0)) {
    const isobit_op_info& op = find_op(test.op);
    const bool takes_f32 = std::count(op.dtypes, op.dtypes + op.dtype_count, ISOBIT_F32) > 0;
    if (test.property != Property::threads || (takes_f32 && test.dtype() != ISOBIT_F32)) continue;
    const Oracle oracle = [&](Detail) { return consult_oracle(test.make_call(0)); };
    // A fast product's tiles are fixed, and there may be as few as four.
    const uint64_t least = test.mode == ISOBIT_FAST ? 4 : thread_counts.back();
    INFO(test.name());
    CHECK(check_case(cpu, test, 0, {}, oracle).least_tasks.value_or(0) >= least);
    ops.insert(test.op);
  }
  isobit_count_tasks(nullptr, &after);
  REQUIRE(after > before);
  REQUIRE(ops.size() == list_ops().size());
}

TEST_CASE("the oracle's fast method for sweeps agrees with MPFR") {
  int compared = 0;
  for (const Case& test : list_cases(Level::quick, 1)) {
    const bool sweepable = test.op == "add" || test.op == "sub" || test.op == "mul" ||
                           test.op == "div" || test.op == "cast";
    if (!sweepable || test.mode != ISOBIT_EXACT || test.property != Property::none) continue;
    Call call = test.make_call(1);
    if (test.label == "edges") {
      // A sweep does not broadcast.
      call.inputs[0] = call.inputs[1] = Array(test.dtype(), {edge_count * edge_count});
      const Array edges = test.make_call(1).inputs[1];
      for (int64_t pair = 0; pair < call.inputs[0].size(); ++pair) {
        call.inputs[0].set_bits(pair, edges.bits(pair / edge_count));
        call.inputs[1].set_bits(pair, edges.bits(pair % edge_count));
      }
    }
    if (call.inputs.front().shape != call.inputs.back().shape) continue;
    const Array slow = consult_oracle(call).output;
    call.is_sweep = true;
    INFO(test.name());
    CHECK(same_bits(consult_oracle(call).output, slow));
    ++compared;
  }
  REQUIRE(compared > 100);
}

TEST_CASE("the pieces of a sweep follow one another through every input") {
  std::map<std::string, int64_t> covered;
  for (const Case& test : list_cases(Level::exhaustive, 0)) {
    if (test.inputs.empty() || test.inputs[0].fill != Fill::counting) continue;
    const std::string name = test.name();
    int64_t& next = covered[name.substr(0, name.find("every"))];
    if (test.inputs[0].first == next) next += test.inputs[0].shape[0];
    if (name != "mul/bf16/exact/every-ffc00000") continue;
    const Call call = test.make_call(0);
    REQUIRE(call.inputs[0].bits(0x12345) == 0xFFC1);
    REQUIRE(call.inputs[1].bits(0x12345) == 0x2345);
  }
  for (const char* sweep : {"add/f16/exact/", "add/bf16/fast/", "mul/f16/exact/", "mul/bf16/exact/",
                            "cast/f32/exact/to-f16-", "copy/i32/exact/"}) {
    INFO(sweep);
    CHECK(covered[sweep] == int64_t{1} << 32);
  }
  CHECK(covered["cast/bf16/exact/to-f64-"] == 1 << 16);
  CHECK(covered["copy/bool/exact/"] == 2);
  CHECK(!covered.contains("add/f32/exact/"));
}

TEST_CASE("a declared limit counts last places of the terms' magnitudes, in the coarser type") {
  // The magnitudes add up to 16, where f16 steps by 2^-6.
  Call call{"sum", {singles({4}, {4, -4, 4, -4})}, {}, ISOBIT_F32, Detail::terms};
  const Answer answer = consult_oracle(call);
  const auto status = [&](float output, Dtype accumulator, uint32_t limit, isobit_mode mode) {
    return judge(singles({}, {output}), answer, mode, {},
                 isobit_bound{sizeof(isobit_bound), 0, accumulator, limit})
        .status;
  };
  REQUIRE(status(0x2p-6F, ISOBIT_F16, 2, ISOBIT_FAST) == Status::declared);
  REQUIRE(status(0x2p-6F, ISOBIT_F16, 1, ISOBIT_FAST) == Status::failed);
  REQUIRE(status(0x2p-6F, ISOBIT_F16, 2, ISOBIT_EXACT) == Status::failed);
  // Four roundings cannot err by five of those steps, whatever the limit is.
  REQUIRE(status(0x5p-6F, ISOBIT_F16, 1000, ISOBIT_FAST) == Status::failed);
  REQUIRE(status(NAN, ISOBIT_F16, 1000, ISOBIT_FAST) == Status::failed);
}

TEST_CASE("an application can read what a plugin declares") {
  load_plugin(BROKEN_FOLDER "/isobit_half.so");
  const Device half = open("half");
  const isobit_bound bound = half.declared_bound("matmul", ISOBIT_F16).value();
  REQUIRE(bound.accumulator == ISOBIT_F16);
  REQUIRE(bound.flags == ISOBIT_BOUND_FLUSHES_SUBNORMALS);
  REQUIRE(bound.ulp_limit == 18);
  REQUIRE(!half.declared_bound("matmul", ISOBIT_F32));
  REQUIRE(!open().declared_bound("matmul", ISOBIT_F16));
  load_plugin(TOY_FOLDER "/isobit_toy.so");
  REQUIRE(!open("toy").declared_bound("add", ISOBIT_F32));
  testing::require_error(ISOBIT_INVALID_ARGUMENT, "did you mean 'matmul'",
                         [&] { return half.declared_bound("matmal", ISOBIT_F16); });

  isobit_bound older{offsetof(isobit_bound, ulp_limit), 0, 0, 77};
  REQUIRE(isobit_declared_bound(half.raw(), "sum", ISOBIT_F16, &older) == ISOBIT_OK);
  REQUIRE((older.accumulator == ISOBIT_F16 && older.ulp_limit == 77));
  older.size = 0;
  REQUIRE(isobit_declared_bound(half.raw(), "sum", ISOBIT_F16, &older) == ISOBIT_INVALID_ARGUMENT);
}
