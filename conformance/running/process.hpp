// A child process, and the socket to it.
#pragma once

#include <sys/types.h>

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "conformance/running/worker.hpp"

namespace isobit::conformance {

// Sends and receives blocks of bytes. Throws WorkerLost if the other end is closed, or is silent
// for too long.
class Channel {
 public:
  Channel(int descriptor, std::optional<uint64_t> timeout_seconds);
  Channel(const Channel&) = delete;
  Channel& operator=(const Channel&) = delete;
  ~Channel();

  template <class T>
  void send(const std::vector<T>& block) const {
    uint64_t bytes = block.size() * sizeof(T);
    transfer(&bytes, sizeof bytes, true);
    transfer(const_cast<T*>(block.data()), bytes, true);
  }

  template <class T>
  [[nodiscard]] std::vector<T> receive() const {
    std::vector<T> block(receive_size() / sizeof(T));
    transfer(block.data(), block.size() * sizeof(T), false);
    return block;
  }

 private:
  [[nodiscard]] uint64_t receive_size() const;
  void transfer(void* data, uint64_t bytes, bool sending) const;
  void await(bool sending) const;

  int descriptor_;
  std::optional<uint64_t> timeout_seconds_;
};

// This program, run afresh, since a GPU's driver does not survive a fork. It is killed with this
// object, and with the thread that made it.
class ChildProcess {
 public:
  explicit ChildProcess(uint64_t timeout_seconds);
  ChildProcess(const ChildProcess&) = delete;
  ChildProcess& operator=(const ChildProcess&) = delete;
  ~ChildProcess();

  [[nodiscard]] const Channel& channel() const { return *channel_; }
  // Waits for the end, and throws WorkerLost unless that was a success.
  void await_exit();

  // In the child: ties it to its parent, and gives its end of the socket.
  static int join_parent();

 private:
  uint64_t timeout_seconds_;
  std::optional<Channel> channel_;
  pid_t id_ = 0;
};

}  // namespace isobit::conformance
