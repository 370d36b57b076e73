// Run under mpirun, with the arguments DEVICE OP ELEMENTS. Prints the median seconds of isobit's
// allreduce and of MPI_Allreduce, on bell-shaped f32 values of which each rank has its own.
#include <isobit/mpi.h>

#include <cstdio>
#include <isobit/cpp/ops.hpp>

#include "tools/timing.hpp"

namespace {

// A call takes as long as its slowest rank.
template <class Call>
double time_together(Call call) {
  MPI_Barrier(MPI_COMM_WORLD);
  double seconds = isobit::tool::seconds_of(call);
  MPI_Allreduce(MPI_IN_PLACE, &seconds, 1, MPI_DOUBLE, MPI_MAX, MPI_COMM_WORLD);
  return seconds;
}

void race_allreduces(const char* id, const char* op, int elements) {
  int rank = 0;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  const isobit::Device device = isobit::open(id);
  const isobit::Tensor x =
      random_normal(device, ISOBIT_F32, {1, elements}, {.seed = static_cast<uint64_t>(rank)});
  const std::vector<float> values = x.to_vector<float>();
  std::vector<float> sums(values.size());
  const isobit_call call{.size = sizeof call, .op = op};
  const auto exact = [&] {
    isobit_tensor result;
    const isobit_status status =
        isobit_mpi_allreduce(MPI_COMM_WORLD, device.raw(), &call, &x.raw(), &result);
    if (status != ISOBIT_OK) throw isobit::Error(status, isobit_mpi_last_error());
    isobit_release(result.buffer);
  };
  const auto plain = [&] {
    MPI_Allreduce(values.data(), sums.data(), elements, MPI_FLOAT, MPI_SUM, MPI_COMM_WORLD);
  };
  std::vector<double> own;
  std::vector<double> peer;
  // They take turns, and each turn starts with a warm-up.
  for (int round = 0; round < 7; ++round) {
    exact();
    for (int run = 0; run < 5; ++run) own.push_back(time_together(exact));
    plain();
    for (int run = 0; run < 5; ++run) peer.push_back(time_together(plain));
  }
  if (rank == 0)
    std::printf("seconds %.9f %.9f\n", isobit::tool::median(own), isobit::tool::median(peer));
}

}  // namespace

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  try {
    if (argc != 4) throw std::runtime_error("the arguments are DEVICE OP ELEMENTS");
    race_allreduces(argv[1], argv[2], std::stoi(argv[3]));
  } catch (const std::exception& error) {
    std::fprintf(stderr, "%s\n", error.what());
    MPI_Abort(MPI_COMM_WORLD, 2);
  }
  MPI_Finalize();
}
