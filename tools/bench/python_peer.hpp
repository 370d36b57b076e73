// A peer that is a Python script in the folder `peers`, run as a child process.
//
// Its standard input is a socket. A request is a line, perhaps with bytes after it, and the answer
// is a line that starts with + or, after a failure, with -.
#pragma once

#include <sys/types.h>

#include <cstddef>
#include <span>
#include <string>

namespace isobit::bench {

class PythonPeer {
 public:
  // The interpreter is $ISOBIT_PYTHON, or else the one that `./dev test` installs, or else python3.
  explicit PythonPeer(const std::string& script);
  PythonPeer(const PythonPeer&) = delete;
  PythonPeer& operator=(const PythonPeer&) = delete;
  ~PythonPeer();

  // Throws the script's failure.
  std::string ask(const std::string& request, std::span<const std::byte> bytes = {});

 private:
  void send_all(std::span<const std::byte> bytes) const;
  [[noreturn]] void fail(const std::string& cause) const;

  std::string interpreter_;
  int socket_ = -1;
  pid_t child_ = 0;
};

}  // namespace isobit::bench
