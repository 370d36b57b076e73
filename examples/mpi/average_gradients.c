/* Fits a linear model by gradient descent, with the samples shared out among the ranks.
 *
 *   mpirun -n 3 average-gradients [DEVICE]
 *
 * It trains twice. With MPI_Allreduce the weights depend on the number of ranks; with isobit they
 * do not. A rank passes each sample's gradient, since adding them up first would round. */
#include <inttypes.h>
#include <isobit/isobit.h>
#include <isobit/mpi.h>
#include <stdio.h>

enum { SAMPLES = 96, WEIGHTS = 16, STEPS = 40 };

static float features[SAMPLES][WEIGHTS];
static float gradients[SAMPLES][WEIGHTS];
static isobit_device device;

static void require(isobit_status status, const char* (*message)(void)) {
  if (status == ISOBIT_OK) return;
  fprintf(stderr, "%s\n", message());
  MPI_Abort(MPI_COMM_WORLD, 2);
}

static void draw_features(void) {
  const int64_t count = SAMPLES * WEIGHTS;
  const isobit_attribute shape = {"shape", ISOBIT_ATTRIBUTE_INTEGERS, 1, &count};
  const isobit_call call = {.size = sizeof call,
                            .op = "random_normal",
                            .attributes = &shape,
                            .attribute_count = 1,
                            .out_dtype = ISOBIT_F32};
  isobit_tensor drawn;
  require(isobit_run(device, &call, NULL, 0, &drawn, 1), isobit_last_error);
  require(isobit_read_tensor(&drawn, features, sizeof features), isobit_last_error);
  isobit_release(drawn.buffer);
}

/* Of half the squared error, where the right weights are 0, 1, 2 and so on. */
static void find_gradient(const float* weights, const float* sample, float* gradient) {
  float error = 0;
  for (int at = 0; at < WEIGHTS; ++at) error += (weights[at] - (float)at) * sample[at];
  for (int at = 0; at < WEIGHTS; ++at) gradient[at] = error * sample[at];
}

static void average_exactly(int own, float* mean) {
  const isobit_call call = {.size = sizeof call, .op = "mean"};
  const int64_t shape[] = {own, WEIGHTS};
  isobit_tensor x;
  isobit_tensor result;
  require(isobit_create_tensor(device, ISOBIT_F32, shape, 2, gradients, &x), isobit_last_error);
  require(isobit_mpi_allreduce(MPI_COMM_WORLD, device, &call, &x, &result), isobit_mpi_last_error);
  require(isobit_read_tensor(&result, mean, WEIGHTS * sizeof *mean), isobit_last_error);
  isobit_release(result.buffer);
  isobit_release(x.buffer);
}

static void average_plainly(int own, float* mean) {
  for (int at = 0; at < WEIGHTS; ++at) {
    mean[at] = 0;
    for (int sample = 0; sample < own; ++sample) mean[at] += gradients[sample][at] / SAMPLES;
  }
  MPI_Allreduce(MPI_IN_PLACE, mean, WEIGHTS, MPI_FLOAT, MPI_SUM, MPI_COMM_WORLD);
}

static void train(const char* name, void (*average)(int, float*)) {
  int rank = 0;
  int ranks = 0;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &ranks);
  const int first = SAMPLES * rank / ranks;
  const int own = SAMPLES * (rank + 1) / ranks - first;
  float weights[WEIGHTS] = {0};
  float mean[WEIGHTS];
  for (int step = 0; step < STEPS; ++step) {
    for (int at = 0; at < own; ++at) find_gradient(weights, features[first + at], gradients[at]);
    average(own, mean);
    for (int at = 0; at < WEIGHTS; ++at) weights[at] -= 0.25F * mean[at];
  }

  const int64_t count = WEIGHTS;
  isobit_tensor trained;
  uint64_t digest = 0;
  require(isobit_create_tensor(device, ISOBIT_F32, &count, 1, weights, &trained),
          isobit_last_error);
  require(isobit_digest_tensor(&trained, &digest), isobit_last_error);
  isobit_release(trained.buffer);
  if (rank == 0) printf("%-14s weight 1 = %.7f  digest %016" PRIx64 "\n", name, weights[1], digest);
}

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  require(isobit_open(argc > 1 ? argv[1] : "cpu", NULL, 0, &device), isobit_last_error);
  draw_features();
  train("MPI_Allreduce", average_plainly);
  train("isobit", average_exactly);
  isobit_close(device);
  MPI_Finalize();
  return 0;
}
