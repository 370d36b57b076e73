#include "tools/bench/python_peer.hpp"

#include <spawn.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <cstring>
#include <filesystem>
#include <isobit/cpp/error.hpp>

namespace isobit::bench {

PythonPeer::PythonPeer(const std::string& script) {
  const std::filesystem::path folder =
      std::filesystem::read_symlink("/proc/self/exe").parent_path();
  const std::filesystem::path installed = folder.parent_path() / "pytorch/bin/python";
  const char* const chosen = std::getenv("ISOBIT_PYTHON");
  interpreter_ = chosen != nullptr ? chosen : exists(installed) ? installed.c_str() : "python3";
  const std::filesystem::path path = folder / "peers" / script;
  if (!exists(path)) throw Error(ISOBIT_UNSUPPORTED, "there is no " + path.string());

  std::array<int, 2> ends{};
  if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0)
    fail(std::strerror(errno));
  const std::array<const char*, 3> words{interpreter_.c_str(), path.c_str(), nullptr};
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_adddup2(&actions, ends[1], STDIN_FILENO);
  const int failure =
      posix_spawnp(&child_, words[0], &actions, nullptr, const_cast<char**>(words.data()), environ);
  posix_spawn_file_actions_destroy(&actions);
  close(ends[1]);
  socket_ = ends[0];
  if (failure == 0) return;
  close(socket_);
  fail(std::strerror(failure));
}

PythonPeer::~PythonPeer() {
  // It has nothing to save, and Python takes seconds to unload a framework.
  kill(child_, SIGKILL);
  waitpid(child_, nullptr, 0);
  close(socket_);
}

std::string PythonPeer::ask(const std::string& request, std::span<const std::byte> bytes) {
  const std::string line = request + "\n";
  send_all(std::as_bytes(std::span(line)));
  send_all(bytes);
  std::string answer;
  while (!answer.ends_with('\n')) {
    std::array<char, 4096> piece;
    const ssize_t count = recv(socket_, piece.data(), piece.size(), 0);
    if (count <= 0) fail("it ended without an answer");
    answer.append(piece.data(), count);
  }
  std::string text = answer.substr(1, answer.size() - 2);
  if (answer.front() != '+') fail(text);
  return text;
}

// If the script has ended, its answer or the lack of one says more than a failure here.
void PythonPeer::send_all(std::span<const std::byte> bytes) const {
  while (!bytes.empty()) {
    const ssize_t sent = send(socket_, bytes.data(), bytes.size(), MSG_NOSIGNAL);
    if (sent < 0) return;
    bytes = bytes.subspan(sent);
  }
}

void PythonPeer::fail(const std::string& cause) const {
  throw Error(ISOBIT_UNSUPPORTED,
              interpreter_ + ": " + cause + "; ISOBIT_PYTHON names the Python to use");
}

}  // namespace isobit::bench
