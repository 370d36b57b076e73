// These use the C API, so that the wrappers' own vectors do not count.
#include "tools/bench/overheads.hpp"

#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>

namespace isobit::bench {
namespace {

// Calls are timed in runs, since one is shorter than reading the clock twice.
constexpr int run_length = 100;

template <class Call>
Contender repeating(
    const char* name, Call call, const std::function<void()>& end = [] {}) {
  return {name, [=] {
            for (int round = 0; round < run_length; ++round) check(call());
            end();
          }};
}

// A fresh process that opens the device and runs one op.
void start_process(const std::string& device) {
  std::array<const char*, 10> words{"isobit", "run",     "full",  "--device", device.c_str(),
                                    "--set",  "shape=1", "--set", "value=0",  nullptr};
  posix_spawn_file_actions_t quiet;
  posix_spawn_file_actions_init(&quiet);
  posix_spawn_file_actions_addopen(&quiet, STDOUT_FILENO, "/dev/null", O_WRONLY, 0);
  pid_t child = 0;
  int status = posix_spawn(&child, "/proc/self/exe", &quiet, nullptr,
                           const_cast<char**>(words.data()), environ);
  posix_spawn_file_actions_destroy(&quiet);
  if (status != 0 || waitpid(child, &status, 0) != child || status != 0)
    throw Error(ISOBIT_INTERNAL, "a fresh process could not run an op on " + device);
}

// x = x + y, many times over.
class Chain {
 public:
  Chain(const Device& device, int64_t elements, const Settings& settings)
      : device_(device),
        x_(device.upload(std::span<const float>(std::vector<float>(elements, 1)), {elements})),
        y_(add(x_, x_)),
        result_(add(x_, x_)),
        inputs_{result_.raw(), y_.raw()},
        call_{.size = sizeof call_,
              .mode = settings.mode,
              .op = "add",
              .threads = settings.threads,
              .chunk = settings.chunk},
        kernel_(device, "add", {x_, y_}, {result_}, settings),
        queue_(device),
        graph_(device) {
    Tensor sum = graph_.input(ISOBIT_F32, {elements});
    for (int op = 0; op < run_length; ++op) sum = add(sum, y_, settings);
    graph_.finish({sum});
  }

  [[nodiscard]] Contender launches() const {
    return repeating("single launches, each awaited", [this] {
      return isobit_launch(kernel_.raw(), inputs_.data(), 2, inputs_.data(), 1);
    });
  }

  [[nodiscard]] Contender runs() const {
    return repeating("isobit", [this] {
      isobit_tensor output;
      check(isobit_run(device_.raw(), &call_, inputs_.data(), 2, &output, 1));
      return isobit_release(output.buffer);
    });
  }

  [[nodiscard]] Contender queued() const {
    return repeating(
        "single launches on a queue",
        [this] {
          return isobit_enqueue_launch(queue_.raw(), kernel_.raw(), inputs_.data(), 2,
                                       inputs_.data(), 1);
        },
        [this] { queue_.finish(); });
  }

  [[nodiscard]] Contender replay() const {
    return {"isobit",
            [this] { check(isobit_replay(graph_.raw(), {}, &x_.raw(), 1, &result_.raw(), 1)); }};
  }

 private:
  Device device_;
  Tensor x_;
  Tensor y_;
  Tensor result_;
  std::array<isobit_tensor, 2> inputs_;
  isobit_call call_;
  Kernel kernel_;
  Queue queue_;
  Graph graph_;
};

}  // namespace

std::vector<Benchmark> list_overheads() {
  std::vector<Benchmark> all;
  for (const auto& [name, overhead] :
       {std::pair{"launch/f32/prepared", Overhead::prepared},
        {"launch/f32/unprepared", Overhead::unprepared},
        {"launch/f32/queued", Overhead::queued},
        {"graph/f32/100-ops", Overhead::graph},
        {"graph/f32/100-ops-beside-queued", Overhead::graph_beside_queued},
        {"open/f32/process", Overhead::open}}) {
    all.push_back({.name = name,
                   .op = "add",
                   .dtype = ISOBIT_F32,
                   .measure = measure_overhead,
                   .overhead = overhead});
  }
  return all;
}

Measurement measure_overhead(const Device& device, const Benchmark& benchmark,
                             const Settings& settings) {
  const Overhead kind = benchmark.overhead;
  if (kind == Overhead::open) {
    return {race({{"isobit", [&] { start_process(device.id()); }}}).front(), "it has no peer"};
  }
  const bool is_graph = kind == Overhead::graph || kind == Overhead::graph_beside_queued;
  const Chain chain(device, is_graph ? 256 : 1, settings);
  Measurement result{0, "it has no peer"};
  std::vector<Contender> contenders;
  if (is_graph) {
    contenders = {chain.replay(), kind == Overhead::graph ? chain.launches() : chain.queued()};
  } else {
    contenders = {kind == Overhead::prepared ? chain.launches()
                  : kind == Overhead::queued ? chain.queued()
                                             : chain.runs()};
    try {
      const Workload raw{.work = Work::launch,
                         .batches = kind == Overhead::queued ? 1 : run_length,
                         .size = kind == Overhead::queued ? run_length : 1,
                         .gpu = index_of(device)};
      contenders.push_back(find_peers(device, raw, Tensor()).front());
    } catch (const std::exception& error) {
      result.peer = error.what();
    }
  }
  const std::vector<double> seconds = race(contenders);
  const double calls = is_graph ? 1 : run_length;
  if (contenders.size() > 1) result = {0, contenders[1].name, seconds[1] / calls};
  result.seconds = seconds[0] / calls;
  return result;
}

}  // namespace isobit::bench
