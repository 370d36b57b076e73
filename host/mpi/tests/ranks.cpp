// Run under mpirun, with the arguments GROUP DEVICE. Each rank makes all the data, passes its own
// share, and holds the result against what the CPU gives in one process. Rank 0 prints the digests.
#include <isobit/log.h>
#include <isobit/mpi.h>

#include <cfenv>
#include <cstdio>
#include <functional>
#include <isobit/cpp/memory.hpp>
#include <isobit/cpp/ops.hpp>

#include "conformance/cases/fill.hpp"

using namespace isobit;
using conformance::Fill;

namespace {

int rank = 0;
int ranks = 0;
std::string own_device;

void require(bool holds, const std::string& complaint) {
  if (!holds) throw std::runtime_error(complaint);
}

struct Share {
  int64_t first;
  int64_t count;
};

// The shares grow with the rank. Of three or more, one is empty: the first, for an odd count.
Share share_of(int64_t count) {
  const auto weight = [&](int of) {
    return ranks > 2 && of == (count % 2 == 1 ? 0 : 1) ? 0 : of + 1;
  };
  const auto before = [&](int end) {
    int64_t sum = 0;
    for (int of = 0; of < end; ++of) sum += weight(of);
    return sum;
  };
  const int64_t first = count * before(rank) / before(ranks);
  return {first, count * before(rank + 1) / before(ranks) - first};
}

Tensor make(const conformance::InputSpec& spec, uint64_t seed = 0) {
  conformance::Random random(seed, shape_text(spec.shape));
  return open().upload(spec.dtype, make_input(spec, random).bytes, spec.shape);
}

Tensor on_own_device(const Tensor& tensor) {
  return open(own_device).upload(tensor.dtype(), tensor.to_bytes(), tensor.shape());
}

Tensor own_share(const Tensor& whole, int64_t axis) {
  const auto [first, count] = share_of(whole.shape()[axis]);
  // A view of f4e2m1 could not start inside a byte.
  const Tensor bytes = whole.dtype() == ISOBIT_F4E2M1 ? cast(whole, ISOBIT_F16) : whole;
  const Tensor share = bytes.narrow(axis, first, count);
  return on_own_device(bytes.dtype() == whole.dtype() ? share : cast(share, whole.dtype()));
}

constexpr isobit_mpi_split no_split = 0;

// An allreduce, unless the op is matmul.
Tensor together(const std::string& op, const std::vector<Tensor>& inputs,
                const Settings& settings = {}, isobit_mpi_split split = no_split) {
  const Device device = open(own_device);
  const std::vector<isobit_tensor> raw = detail::raw_tensors(inputs);
  isobit_tensor result;
  detail::with_call(op, settings, [&](const isobit_call* call) {
    const isobit_status status =
        op == "matmul"
            ? isobit_mpi_matmul(MPI_COMM_WORLD, device.raw(), call, split, raw.data(), raw.size(),
                                &result)
            : isobit_mpi_allreduce(MPI_COMM_WORLD, device.raw(), call, raw.data(), &result);
    if (status != ISOBIT_OK) throw Error(status, isobit_mpi_last_error());
    return status;
  });
  return {device.handle(), result};
}

void expect_same(const std::string& name, const Tensor& result, const Tensor& alone) {
  require(result.dtype() == alone.dtype() && result.shape() == alone.shape() &&
              result.to_bytes() == alone.to_bytes(),
          name + " differs from the result of one process");
  if (rank == 0) std::printf("%s %s\n", name.c_str(), digest_text(result.digest()).c_str());
}

std::string name_of(const std::string& label, const Tensor& input, const Tensor& output) {
  return label + "/" + dtype_name(input.dtype()) + "/" + shape_text(input.shape()) + "/" +
         dtype_name(output.dtype());
}

void check_sums(const std::string& label, const Tensor& whole, Dtype out_dtype = ISOBIT_NO_DTYPE) {
  for (const char* op : {"sum", "mean"}) {
    const Tensor alone = run(op, {whole}, {.attributes = {{"axis", 0}}, .out_dtype = out_dtype});
    expect_same(name_of(op + ("/" + label), whole, alone),
                together(op, {own_share(whole, 0)}, {.out_dtype = out_dtype}), alone);
  }
}

constexpr std::pair<const char*, Fill> hard_fills[] = {
    {"bell", Fill::bell},           {"cancelling", Fill::cancelling},
    {"ties", Fill::ties},           {"huge", Fill::huge},
    {"subnormal", Fill::subnormal}, {"neighbours", Fill::neighbours},
    {"specials", Fill::specials},   {"zeros", Fill::zeros}};

void check_sums_of_f32() {
  // The shares of these counts travel as terms, as pairs, and from a GPU as rounded sums.
  for (const int64_t count : {0, 1, 2, 7, 24, 131}) {
    for (const auto& [name, fill] : hard_fills)
      check_sums(name, make({ISOBIT_F32, {count, 7, 11}, fill, 0}));
  }
  check_sums("scalars", make({ISOBIT_F32, {9}, Fill::ties, 0}));
  check_sums("no-outputs", make({ISOBIT_F32, {9, 0}, Fill::bell}));
  // Several pieces, with undecided sums in each.
  check_sums(
      "long",
      make({ISOBIT_F32, {9, 4099}, Fill::ties, 0}).reshape({9, 1, 4099}).broadcast({9, 67, 4099}));
}

void check_sums_of_any_dtype() {
  for (Dtype dtype = 1; isobit_describe_dtype(dtype) != nullptr; ++dtype) {
    for (const int64_t count : {5, 42}) {
      check_sums("bits", make({dtype, {count, 61}, Fill::bits}));
      for (const auto& [name, fill] : hard_fills) {
        if (dtype <= ISOBIT_BF16 || fill <= Fill::bell)
          check_sums(name, make({dtype, {count, 61}, fill, 0}));
      }
    }
  }
  for (const Dtype dtype : {ISOBIT_F64, ISOBIT_F32, ISOBIT_I64}) {
    for (Dtype target = ISOBIT_F64; target <= ISOBIT_F4E2M1; ++target)
      check_sums("converted", make({dtype, {11, 61}, Fill::cancelling, 0}), target);
  }
  // Several batches of accumulators, and more contributions than are gathered at once.
  check_sums("many", make({ISOBIT_F64, {11, 8009}, Fill::huge}));
  check_sums("deep", make({ISOBIT_F64, {1, 7001}, Fill::huge}).broadcast({307, 7001}));

  const Tensor whole = make({ISOBIT_F32, {13, 5, 7}, Fill::ties, 0});
  const Tensor strided = copy(own_share(whole, 0).transpose()).transpose();
  const Tensor alone = sum(whole, {.attributes = {{"axis", 0}}});
  std::fesetround(FE_UPWARD);
  const Tensor result = together("sum", {strided});
  require(std::fegetround() == FE_UPWARD, "the rounding mode has changed");
  std::fesetround(FE_TONEAREST);
  expect_same("strided-and-rounding-up", result, alone);
}

void check_product(const std::string& label, const std::vector<Tensor>& whole,
                   const Settings& settings = {}) {
  const Tensor alone = run("matmul", whole, settings);
  const auto is_set = [&](const char* name) {
    return std::ranges::count(settings.attributes, name, &Attribute::name);
  };
  const int64_t row_axis = is_set("transpose_a");
  std::vector by_rows{own_share(whole[0], row_axis), on_own_device(whole[1])};
  std::vector by_terms{own_share(whole[0], 1 - row_axis),
                       own_share(whole[1], is_set("transpose_b"))};
  if (whole.size() == 3) {
    by_terms.push_back(on_own_device(whole[2]));
    by_rows.push_back(whole[2].shape().size() == 2 ? own_share(whole[2], 0) : by_terms[2]);
  }
  expect_same(name_of("rows/" + label, whole[0], alone),
              together("matmul", by_rows, settings, ISOBIT_MPI_SPLIT_ROWS), alone);
  expect_same(name_of("terms/" + label, whole[0], alone),
              together("matmul", by_terms, settings, ISOBIT_MPI_SPLIT_TERMS), alone);
}

std::vector<Tensor> factors(Dtype dtype, Fill fill, int64_t rows, int64_t terms, int64_t columns) {
  const Fill other = fill == Fill::cancelling ? Fill::mirrored
                     : fill == Fill::ties     ? Fill::powers
                                              : fill;
  return {make({dtype, {rows, terms}, fill, 1}), make({dtype, {terms, columns}, other, 0}, 1)};
}

std::vector<Tensor> with_bias(std::vector<Tensor> inputs, Dtype dtype, const Shape& shape) {
  inputs.push_back(make({dtype, shape, Fill::integers}));
  return inputs;
}

void check_products_of_f32() {
  for (const auto& [name, fill] : hard_fills)
    check_product(name, factors(ISOBIT_F32, fill, 9, 37, 13));
  const std::vector<Tensor> cancelling = factors(ISOBIT_F32, Fill::cancelling, 10, 37, 13);
  check_product("bias-relu", with_bias(cancelling, ISOBIT_F32, {13}),
                {.attributes = {{"relu", true}}});
  check_product(
      "transposed",
      with_bias({cancelling[0].transpose(), cancelling[1].transpose()}, ISOBIT_F32, {10, 13}),
      {.attributes = {{"transpose_a", true}, {"transpose_b", true}}});
  check_product("no-terms", with_bias(factors(ISOBIT_F32, Fill::bell, 4, 0, 3), ISOBIT_F32, {3}));
  check_product("no-rows", factors(ISOBIT_F32, Fill::bell, 0, 4, 3));
  check_product("no-columns", factors(ISOBIT_F32, Fill::bell, 4, 4, 0));
}

void check_products_of_any_dtype() {
  for (Dtype dtype = ISOBIT_F64; dtype <= ISOBIT_F4E2M1; ++dtype) {
    for (const auto& [name, fill] : {std::pair{"cancelling", Fill::cancelling},
                                     {"tiny", Fill::tiny},
                                     {"specials", Fill::specials}}) {
      const std::vector<Tensor> inputs = factors(dtype, fill, 5, 22, 7);
      check_product(name, with_bias(inputs, dtype, {7}), {.attributes = {{"relu", true}}});
      check_product(name, inputs, {.out_dtype = ISOBIT_BF16});
      check_product(name + std::string("-bias"), with_bias(inputs, ISOBIT_F64, {5, 1}),
                    {.out_dtype = ISOBIT_F64});
    }
  }
  const std::vector<Tensor> bytes =
      with_bias(factors(ISOBIT_I8, Fill::bits, 5, 99, 7), ISOBIT_I32, {7});
  check_product("wrapped", bytes, {.out_dtype = ISOBIT_I64});
  check_product("shifted", bytes,
                {.attributes = {{"shift", 8}, {"saturate", true}, {"relu", true}}});
  // Several pieces: of whole rows, and of one row. Then several stretches of terms.
  check_product("tall", factors(ISOBIT_F32, Fill::bell, 1031, 3, 1021));
  check_product("flat", with_bias(factors(ISOBIT_F64, Fill::bell, 2, 3, 8009), ISOBIT_F64, {8009}));
  check_product("deep",
                with_bias(factors(ISOBIT_F32, Fill::cancelling, 41, 2003, 43), ISOBIT_F32, {43}));
}

// The host logs each op as it first prepares it, so this runs before all that needs accumulators.
void check_ordinary_sums() {
  std::string log;
  isobit_set_logger([](void* text, uint32_t,
                       const char* message) { *static_cast<std::string*>(text) += message; },
                    ISOBIT_LOG_DEBUG, &log);
  for (const Dtype dtype : {ISOBIT_F32, ISOBIT_BF16, ISOBIT_F64}) {
    for (const int64_t count : {2, 3, 4, 20})
      check_sums("ordinary", make({dtype, {count, 5003}, Fill::bell}));
  }
  check_product("ordinary", factors(ISOBIT_F32, Fill::bell, 17, 300, 19));
  const bool was_certified = log.find("partial_") == std::string::npos;
  check_sums("extraordinary", make({ISOBIT_F32, {41, 99}, Fill::ties, 0}));
  isobit_set_logger(nullptr, 0, nullptr);
  require(was_certified, "ordinary data needed accumulators");
  require(log.find("partial_sum") != std::string::npos, "hard data needed no accumulators");
}

// The last rank does `odd`, and the others `usual`.
void expect_failure(isobit_status status, const std::string& cause,
                    const std::function<void()>& usual, const std::function<void()>& odd) {
  try {
    (rank == ranks - 1 ? odd : usual)();
  } catch (const Error& error) {
    const std::string message = error.what();
    require(error.status() == status && message.find(cause) != std::string::npos &&
                message.starts_with("rank " + std::to_string(ranks - 1) + ": "),
            "expected '" + cause + "', but got '" + message + "'");
    check_sums("after-failure", make({ISOBIT_F32, {5, 3}, Fill::bell}));
    return;
  }
  require(false, "nothing failed with '" + cause + "'");
}

void check_failures() {
  const auto bell = [](const Shape& shape, Dtype dtype = ISOBIT_F32) {
    return on_own_device(make({dtype, shape, Fill::bell}));
  };
  const Tensor x = bell({2, 6});
  const auto add = [&] { together("sum", {x}); };
  const auto multiply = [&] { together("matmul", {x, bell({6, 3})}, {}, ISOBIT_MPI_SPLIT_TERMS); };
  const auto refused = [&](const char* cause, const std::function<void()>& usual,
                           const std::function<void()>& odd) {
    expect_failure(ISOBIT_INVALID_ARGUMENT, cause, usual, odd);
  };
  refused("f32 2x3, but rank 0 for the sum in f32 of contributions that are f32 6", add, [&] {
    together("sum", {x.reshape({2, 2, 3})});
  });
  refused("f32 7, but", add, [&] { together("sum", {bell({0, 7})}); });
  refused("are f16 6", add, [&] {
    together("sum", {bell({2, 6}, ISOBIT_F16)}, {.out_dtype = ISOBIT_F32});
  });
  refused("sum in f64", add, [&] { together("sum", {x}, {.out_dtype = ISOBIT_F64}); });
  refused("the mean", add, [&] { together("mean", {x}); });
  refused("the product", add, multiply);
  refused("must be sum or mean", add, [&] { together("amax", {x}); });
  refused("no attributes", add, [&] { together("sum", {x}, {.attributes = {{"axis", 1}}}); });
  refused("is a scalar", add, [&] { together("sum", {bell({})}); });
  refused("x is NULL", add, [&] { together("sum", {}); });
  refused("buffer", add, [&] { together("sum", {x.view(x.layout(), 1 << 20)}); });
  refused("*x4, but", multiply, [&] {
    together("matmul", {x, bell({6, 4})}, {}, ISOBIT_MPI_SPLIT_TERMS);
  });
  refused("*x6 and 6x3", multiply, [&] {
    together("matmul", {x, bell({6, 3})}, {}, ISOBIT_MPI_SPLIT_ROWS);
  });
  refused("with a bias", multiply, [&] {
    together("matmul", {x, bell({6, 3}), bell({3})}, {}, ISOBIT_MPI_SPLIT_TERMS);
  });
  refused("b needs 6 rows", multiply, [&] {
    together("matmul", {x, x}, {}, ISOBIT_MPI_SPLIT_TERMS);
  });
  refused("needs two axes", multiply, [&] {
    together("matmul", {x, bell({6})}, {}, ISOBIT_MPI_SPLIT_TERMS);
  });
  refused("split is 0", multiply, [&] { together("matmul", {x, bell({6, 3})}); });
  expect_failure(ISOBIT_STALE_HANDLE, "", add,
                 [&] { together("sum", {Tensor().view(x.layout())}); });
  expect_failure(ISOBIT_TIMEOUT, "no data came", add, [&] {
    const isobit_status status = isobit_mpi_fail(MPI_COMM_WORLD, ISOBIT_TIMEOUT, "no data came");
    throw Error(status, isobit_mpi_last_error());
  });

  // Memory runs out for the result, and then only for the accumulators.
  const Tensor hard = on_own_device(make({ISOBIT_F64, {3, 20000}, Fill::huge}));
  const auto add_hard = [&] { together("sum", {hard}); };
  const Device device = open(own_device);
  for (const uint64_t room : {1 << 10, 1 << 20}) {
    expect_failure(ISOBIT_OUT_OF_MEMORY, "", add_hard, [&] {
      isobit_memory_statistics memory{.size = sizeof memory};
      check(isobit_query_memory(device.raw(), &memory));
      check(isobit_trim_memory(device.raw()));
      check(isobit_limit_memory(device.raw(), memory.used_bytes + room));
      const std::shared_ptr<void> restore(
          nullptr, [&](void*) { isobit_limit_memory(device.raw(), ISOBIT_NO_LIMIT); });
      add_hard();
    });
  }
  require(isobit_mpi_fail(MPI_COMM_NULL, ISOBIT_TIMEOUT, "") == ISOBIT_INVALID_ARGUMENT,
          "MPI_COMM_NULL was taken");
}

}  // namespace

int main(int argc, char** argv) {
  if (argc != 3 || isobit_mpi_fail(MPI_COMM_WORLD, ISOBIT_TIMEOUT, "") != ISOBIT_INVALID_ARGUMENT)
    return 2;
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &ranks);
  const std::string group = argv[1];
  own_device = argv[2];
  try {
    // They stay open throughout.
    const std::array devices{open(), open(own_device)};
    if (group == "failures") check_failures();
    if (group == "all") check_ordinary_sums();
    if (group == "all" || group == "f32") {
      check_sums_of_f32();
      check_products_of_f32();
    }
    if (group == "all") {
      check_sums_of_any_dtype();
      check_products_of_any_dtype();
    }
  } catch (const std::exception& error) {
    std::fprintf(stderr, "on rank %d: %s\n", rank, error.what());
    MPI_Abort(MPI_COMM_WORLD, 1);
  }
  MPI_Finalize();
}
