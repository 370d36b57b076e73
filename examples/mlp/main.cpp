// Trains a classifier and runs it in int8 on several devices, on isobit's public API alone
// (docs/mlp.md).
#include <fmt/format.h>

#include <chrono>
#include <csignal>
#include <cstring>

#include "command_line.hpp"
#include "network.hpp"
#include "quantisation.hpp"
#include "report.hpp"
#include "training.hpp"

namespace mlp {
namespace {

constexpr int digests_differ = 1;
constexpr int bad_input = 2;

using Clock = std::chrono::steady_clock;

double seconds_since(Clock::time_point start) {
  return std::chrono::duration<double>(Clock::now() - start).count();
}

std::vector<isobit::Device> open_devices(const std::vector<std::string>& ids) {
  std::vector<isobit::Device> devices;
  for (const std::string& id : ids) {
    try {
      devices.push_back(isobit::open(id));
    } catch (const isobit::Error& error) {
      refuse(
          fmt::format("cannot open {}: {}\nChoose the devices with --device.", id, error.what()));
    }
    if (!devices.back().supports("matmul", ISOBIT_I8))
      refuse(devices.back().id() + " has no exact matmul of i8, which the model needs");
  }
  return devices;
}

Examples read_tests(const isobit::Device& cpu, const Request& request) {
  const Examples all = read_examples(cpu, request.data, "t10k");
  if (request.count > all.count()) {
    refuse(fmt::format("--count is {}, but {} has {} test images", *request.count, request.data,
                       all.count()));
  }
  return all.first(request.count.value_or(std::min(default_count, all.count())));
}

void save_model(const CpuOps& run, const IntegerModel& model, const std::string& path) {
  const isobit::Tensor shift = run.scalar(model.shift);
  const char* const names[] = {"hidden.weights", "hidden.bias", "hidden.shift", "output.weights",
                               "output.bias"};
  const isobit_tensor tensors[] = {model.hidden.weights.raw(), model.hidden.bias.raw(), shift.raw(),
                                   model.output.weights.raw(), model.output.bias.raw()};
  isobit::check(isobit_save(path.c_str(), tensors, names, std::size(names)));
}

// On the CPU, since a device need have nothing but the two products.
int64_t count_correct(const CpuOps& run, const isobit::Tensor& logits,
                      const isobit::Tensor& labels) {
  const isobit::Tensor guesses = run("argmax", {copy_to(run.device, logits)}, {{"axis", 1}});
  return run("sum", {run("equal", {guesses, labels})}).to_vector<int64_t>().front();
}

Outcome classify(const CpuOps& run, const isobit::Device& device, const IntegerModel& model,
                 const Examples& tests) {
  const isobit::Graph network = record_network(device, model, tests.count(), run.threads);
  const isobit::Tensor pixels = copy_to(device, tests.pixels);
  const isobit::Tensor logits = device.empty(ISOBIT_I32, {tests.count(), class_count});

  const std::optional<uint64_t> cycles_before = device.cycles();
  const Clock::time_point start = Clock::now();
  network.replay({pixels}, {logits});
  const double seconds = seconds_since(start);
  std::optional<uint64_t> cycles = device.cycles();
  if (cycles) *cycles -= *cycles_before;

  return {.device = device.id(),
          .hardware = device.info().name,
          .correct = count_correct(run, logits, tests.labels),
          .digest = logits.digest(),
          .cycles = cycles,
          .seconds = seconds};
}

int serve(const Request& request) {
  // What can fail at once does so before the training.
  const CpuOps run{isobit::open("cpu"), request.threads};
  const std::vector<isobit::Device> devices = open_devices(request.devices);
  const Examples tests = read_tests(run.device, request);
  const Examples examples = read_examples(run.device, request.data, "train");

  const Clock::time_point start = Clock::now();
  const IntegerModel model = quantise(run, train(run, examples, request.steps), examples);
  Report report{request.steps, seconds_since(start), tests.count()};
  if (!request.model_path.empty()) save_model(run, model, request.model_path);

  for (const isobit::Device& device : devices)
    report.outcomes.push_back(classify(run, device, model, tests));
  request.json ? print_json(report) : print_table(report);
  return report.all_agree() ? 0 : digests_differ;
}

}  // namespace
}  // namespace mlp

int main(int count, char** words) {
  // Past a file size limit, a write should fail with a message, not kill the process.
  std::signal(SIGXFSZ, SIG_IGN);
  int status = 0;
  const auto complain = [&](isobit_status failure, const char* message) {
    std::fprintf(stderr, "mlp: %s\n", message);
    status = mlp::bad_input;
    return failure;
  };
  isobit::to_status(complain, [&] {
    if (const auto request = mlp::parse_command_line(count, words)) status = mlp::serve(*request);
    if (std::fflush(stdout) != 0)
      mlp::refuse(fmt::format("cannot write to standard output: {}", std::strerror(errno)));
  });
  return status;
}
