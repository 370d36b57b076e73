#include <cstdio>
#include <isobit/cpp/sized.hpp>

#include "host/float_environment.hpp"
#include "host/mpi/collectives.hpp"

namespace isobit::mpi {
namespace {

thread_local std::array<char, 1024> last_error{};

// The body of a C function. collective(team) gives the result.
template <class Collective>
isobit_status run_collective(MPI_Comm comm, isobit_tensor* result, Collective collective) noexcept {
  const auto record = [](isobit_status status, const char* message) {
    std::snprintf(last_error.data(), last_error.size(), "%s", message);
    return status;
  };
  return to_status(record, [&] {
    const host::DefaultFloatEnvironment environment;
    Team team(comm);
    team.attempt([&] {
      if (result == nullptr) invalid("result is NULL");
    });
    const Held made = collective(team);
    *result = made.release();
  });
}

}  // namespace

isobit_call read_call(const isobit_call* given, std::initializer_list<std::string_view> ops) {
  if (given == nullptr) invalid("call is NULL");
  if (given->size < ISOBIT_SIZE_THROUGH(isobit_call, op))
    invalid("call.size is " + std::to_string(given->size) + "; set it to sizeof(isobit_call)");
  isobit_call call = read_sized(given);
  call.size = sizeof call;
  if (call.op == nullptr) invalid("call.op is NULL");
  if (std::ranges::count(ops, call.op) > 0) return call;
  std::string known;
  for (const std::string_view op : ops) known.append(known.empty() ? "" : " or ").append(op);
  invalid(std::string("the op is '") + call.op + "', but must be " + known);
}

}  // namespace isobit::mpi

using namespace isobit::mpi;

isobit_status isobit_mpi_allreduce(MPI_Comm comm, isobit_device device, const isobit_call* call,
                                   const isobit_tensor* x, isobit_tensor* result) {
  return run_collective(comm, result, [&](Team& team) { return allreduce(team, device, call, x); });
}

isobit_status isobit_mpi_matmul(MPI_Comm comm, isobit_device device, const isobit_call* call,
                                isobit_mpi_split split, const isobit_tensor* inputs,
                                uint32_t input_count, isobit_tensor* result) {
  return run_collective(comm, result, [&](Team& team) {
    team.attempt([&] {
      if (inputs == nullptr) invalid("inputs is NULL");
    });
    return matmul(team, device, call, split, {inputs, inputs == nullptr ? 0 : input_count});
  });
}

isobit_status isobit_mpi_fail(MPI_Comm comm, isobit_status status, const char* message) {
  isobit_tensor unused;
  return run_collective(comm, &unused, [&](Team& team) {
    team.attempt([&] {
      if (status == ISOBIT_OK) invalid("isobit_mpi_fail was given ISOBIT_OK");
      throw isobit::Error(status, message == nullptr ? "it failed" : message);
    });
    // This throws, on every rank.
    team.agree_on({});
    return Held();
  });
}

const char* isobit_mpi_last_error() { return last_error.data(); }
