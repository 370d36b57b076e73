#include "conformance/running/process.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <malloc.h>
#include <poll.h>
#include <spawn.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <cstring>

namespace isobit::conformance {
namespace {

constexpr int child_descriptor = 3;

WorkerLost timed_out(uint64_t seconds) {
  return {fmt::format("hung: no answer in {} s, which --timeout sets", seconds), true};
}

[[noreturn]] void fail_to_start(int number) {
  throw Error(ISOBIT_INTERNAL,
              fmt::format("cannot start a child process: {}; --in-process needs none",
                          std::generic_category().message(number)));
}

}  // namespace

void keep_freed_memory() {
  mallopt(M_MMAP_MAX, 0);
  mallopt(M_TRIM_THRESHOLD, 1 << 30);
  // The heaps of other arenas are too small to keep such arrays.
  mallopt(M_ARENA_MAX, 1);
}

Channel::Channel(int descriptor, std::optional<uint64_t> timeout_seconds)
    : descriptor_(descriptor), timeout_seconds_(timeout_seconds) {}

Channel::~Channel() { close(descriptor_); }

// Short waits are counted, so that a suspended run is not taken for a hang.
void Channel::await(bool sending) const {
  pollfd wanted{descriptor_, static_cast<short>(sending ? POLLOUT : POLLIN), 0};
  for (uint64_t tenths = 0; poll(&wanted, 1, timeout_seconds_ ? 100 : -1) <= 0;) {
    if (timeout_seconds_ && ++tenths >= *timeout_seconds_ * 10) throw timed_out(*timeout_seconds_);
  }
}

void Channel::transfer(void* data, uint64_t bytes, bool sending) const {
  for (uint64_t done = 0; done < bytes;) {
    char* const rest = static_cast<char*>(data) + done;
    const ssize_t moved = sending
                              ? ::send(descriptor_, rest, bytes - done, MSG_DONTWAIT | MSG_NOSIGNAL)
                              : recv(descriptor_, rest, bytes - done, MSG_DONTWAIT);
    if (moved > 0) {
      done += moved;
    } else if (moved < 0 && (errno == EAGAIN || errno == EINTR)) {
      await(sending);
    } else {
      throw WorkerLost("the process ended without an answer", false);
    }
  }
}

uint64_t Channel::receive_size() const {
  uint64_t bytes = 0;
  transfer(&bytes, sizeof bytes, false);
  if (bytes > uint64_t{1} << 30) throw WorkerLost("the process sent a damaged answer", false);
  return bytes;
}

ChildProcess::ChildProcess(uint64_t timeout_seconds) : timeout_seconds_(timeout_seconds) {
  // Where it is ignored, a child's status is thrown away.
  std::signal(SIGCHLD, SIG_DFL);
  std::array<int, 2> ends{};
  if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0) fail_to_start(errno);
  channel_.emplace(ends[0], timeout_seconds);
  const Channel other_end(ends[1], {});
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_adddup2(&actions, ends[1], child_descriptor);
  posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
  const std::array<const char*, 3> words{"isobit", worker_argument, nullptr};
  const int failure = posix_spawn(&id_, "/proc/self/exe", &actions, nullptr,
                                  const_cast<char* const*>(words.data()), environ);
  posix_spawn_file_actions_destroy(&actions);
  if (failure != 0) fail_to_start(failure);
}

ChildProcess::~ChildProcess() {
  if (id_ == 0) return;
  kill(id_, SIGKILL);
  waitpid(id_, nullptr, 0);
}

void ChildProcess::await_exit() {
  int status = 0;
  for (uint64_t waits = 0; waitpid(id_, &status, WNOHANG) == 0; ++waits) {
    if (waits >= timeout_seconds_ * 500) throw timed_out(timeout_seconds_);
    poll(nullptr, 0, 2);
  }
  id_ = 0;
  if (WIFSIGNALED(status)) {
    throw WorkerLost(
        fmt::format("crashed with signal {} ({})", WTERMSIG(status), strsignal(WTERMSIG(status))),
        false);
  }
  if (WEXITSTATUS(status) != 0)
    throw WorkerLost(fmt::format("the process exited with status {}", WEXITSTATUS(status)), false);
}

int ChildProcess::join_parent() {
  // A parent that has died already leaves a closed socket.
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  prctl(PR_SET_NAME, "isobit-worker");
  // These reach the parent too, which must not live to record a crash of the plugin.
  for (const int stop : {SIGINT, SIGTERM, SIGHUP, SIGQUIT}) std::signal(stop, SIG_IGN);
  fcntl(child_descriptor, F_SETFD, FD_CLOEXEC);
  return child_descriptor;
}

}  // namespace isobit::conformance
