#include "tools/bench/allreduce.hpp"

#include <fmt/format.h>

#include <cmath>
#include <cstdio>
#include <filesystem>
#include <sstream>

namespace isobit::bench {
namespace {

std::string as_shell_word(const std::string& text) {
  std::string word = "'";
  for (const char letter : text) word += letter == '\'' ? "'\\''" : std::string(1, letter);
  return word + "'";
}

std::string output_of_command(const std::string& command) {
  const std::unique_ptr<FILE, int (*)(FILE*)> pipe(popen(command.c_str(), "r"), pclose);
  if (!pipe) throw Error(ISOBIT_INTERNAL, "cannot start a shell for mpirun");
  std::string output;
  for (int letter = 0; (letter = std::fgetc(pipe.get())) != EOF;)
    output += static_cast<char>(letter);
  return output;
}

}  // namespace

std::vector<Benchmark> list_allreduces() {
  // The input has a row for each rank.
  const auto allreduce = [](const char* name, const char* op, int64_t ranks) {
    return Benchmark{.name = name,
                     .op = op,
                     .dtype = ISOBIT_F32,
                     .inputs = {{ranks, 1000000}},
                     .measure = measure_allreduce};
  };
  return {allreduce("allreduce/f32/1000000", "sum", 2),
          allreduce("allreduce/f32/1000000-mean", "mean", 2),
          allreduce("allreduce/f32/1000000-5-ranks", "sum", 5)};
}

Measurement measure_allreduce(const Device& device, const Benchmark& benchmark,
                              const Settings& /*settings*/) {
  const std::filesystem::path program =
      std::filesystem::read_symlink("/proc/self/exe").parent_path() / "peers/allreduce";
  if (!exists(program)) return {NAN, "there is no " + program.string() + ", which needs MPI"};
  const Shape& shape = benchmark.inputs.front();
  std::istringstream output(output_of_command(fmt::format(
      "mpirun --allow-run-as-root --oversubscribe --mca pml ob1 --mca btl self,vader "
      "--mca oob_tcp_if_include lo --timeout 300 -n {} {} {} {} {} </dev/null 2>&1",
      shape[0], as_shell_word(program), as_shell_word(device.id()), benchmark.op, shape[1])));
  std::string complaint;
  for (std::string line; std::getline(output, line);) {
    std::istringstream words(line);
    std::string first;
    double own = 0;
    double peer = 0;
    if (words >> first >> own >> peer && first == "seconds") return {own, "MPI_Allreduce", peer};
    if (complaint.empty() && !line.starts_with("---")) complaint = line;
  }
  return {NAN, "mpirun failed: " + complaint};
}

}  // namespace isobit::bench
