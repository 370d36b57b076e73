#include <fmt/format.h>

#include <csignal>

#include "conformance/running/worker.hpp"
#include "tools/arguments.hpp"
#include "tools/terminal.hpp"

namespace isobit::tool {
namespace {

std::string overview(const std::vector<Command>& commands) {
  std::string text =
      "isobit: numeric kernels that return the same bits on every device\n\nUsage: isobit COMMAND "
      "[FLAGS]\n\n";
  for (const Command& command : commands)
    text += fmt::format("  {:12}{}\n", command.name, command.summary);
  return text +
         "\n`isobit COMMAND --help` says more, and `isobit --version` gives the version.\n\n"
         "Example:\n  isobit run matmul a.npy b.npy -o c.npy";
}

int dispatch(const std::vector<std::string>& words) {
  const std::vector<Command> commands{devices_command(), ops_command(),       run_command(),
                                      conform_command(), compare_command(),   bench_command(),
                                      solve_command(),   new_plugin_command()};
  if (words.empty()) refuse("no command was given\n\n" + overview(commands));
  const std::string& name = words.front();
  if (name == conformance::worker_argument) {
    conformance::serve_parent();
    return 0;
  }
  if (name == "--help" || name == "-h" || name == "help" || name == "--version") {
    print(name == "--version" ? fmt::format("isobit {}", isobit_version()) : overview(commands));
    return 0;
  }
  const auto command = std::ranges::find(commands, name, &Command::name);
  if (command == commands.end()) refuse("unknown command '" + name + "'\n\n" + overview(commands));
  const std::optional<Arguments> arguments =
      Arguments::parse(*command, {words.begin() + 1, words.end()});
  if (!arguments) return 0;
  claim_standard_output();
  if (!command->loads_plugins_itself) std::ranges::for_each(arguments->all("plugin"), load_plugin);
  return command->run(*arguments);
}

}  // namespace
}  // namespace isobit::tool

int main(int count, char** words) {
  using namespace isobit::tool;
  // Past a file size limit, a write should fail with a message, not kill the process.
  std::signal(SIGXFSZ, SIG_IGN);
  int status = bad_input;
  const auto complain = [&](isobit_status failure, const char* message) {
    std::fprintf(stderr, "isobit: %s\n", printable(message).c_str());
    status = bad_input;
    return failure;
  };
  isobit::to_status(complain, [&] {
    status = dispatch({words + 1, words + count});
    finish_output();
  });
  return status;
}
