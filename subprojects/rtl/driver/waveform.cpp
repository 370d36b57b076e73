#include "waveform.hpp"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <cstring>
#include <filesystem>
#include <isobit/cpp/error.hpp>

namespace rtl {

Waveform::Waveform(Vaccelerator& model, const std::string& path) : path_(path) {
  constexpr int every_level = 99;
  model.trace(&trace_, every_level);
  trace_.set_time_unit("1ns");
  trace_.set_time_resolution("1ns");
  // Verilator takes a name that starts with '|' for a command, and aborts.
  trace_.open(std::filesystem::absolute(path).c_str());
  if (!trace_.isOpen()) fail(errno);
}

void Waveform::flush() {
  trace_.flush();
  if (file_.error != 0) fail(file_.error);
}

void Waveform::fail(int error) const {
  throw isobit::Error(ISOBIT_INVALID_ARGUMENT,
                      "cannot write the VCD file " + path_ + ": " + std::strerror(error));
}

bool Waveform::File::open(const std::string& name) {
  for (int number = 1;; ++number) {
    const std::string path = number == 1 ? name : name + "." + std::to_string(number);
    descriptor = ::open(path.c_str(), O_CREAT | O_WRONLY | O_NONBLOCK | O_CLOEXEC, 0666);
    struct stat facts {};
    if (descriptor < 0 || fstat(descriptor, &facts) != 0) return false;
    if (!S_ISREG(facts.st_mode)) return true;
    if (flock(descriptor, LOCK_EX | LOCK_NB) == 0 || errno != EWOULDBLOCK) {
      if (ftruncate(descriptor, 0) != 0) error = errno;
      return true;
    }
    close();
  }
}

void Waveform::File::close() { ::close(descriptor); }

ssize_t Waveform::File::write(const char* bytes, ssize_t count) {
  if (error != 0) return count;
  const ssize_t written = ::write(descriptor, bytes, count);
  if (written >= 0 || errno == EINTR || errno == EAGAIN) return written;
  error = errno;
  return count;
}

}  // namespace rtl
