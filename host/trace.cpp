// Each event overwrites the closing bracket and brings a new one, in a single write. So the file is
// whole at any moment, also after a crash.
#include "host/trace.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/file.h>
#include <unistd.h>

#include <atomic>
#include <cstring>
#include <mutex>
#include <nlohmann/json.hpp>

#include "host/float_environment.hpp"
#include "host/process.hpp"

namespace isobit::host {
namespace {

constexpr std::string_view ending = "\n]\n";

constinit std::mutex trace_mutex;
constinit int file = -1;
constinit off_t end = 0;

void complain(const char* path) {
  std::fprintf(stderr, "isobit: warning: cannot write the trace %s: %s\n", path,
               std::strerror(errno));
}

int open_locked(const char* path) {
  const int opened = open(path, O_WRONLY | O_CREAT | O_CLOEXEC, 0666);
  if (opened < 0 || flock(opened, LOCK_EX | LOCK_NB) == 0 || errno != EWOULDBLOCK) return opened;
  close(opened);
  errno = EWOULDBLOCK;
  return -1;
}

void append(std::string_view separator, const nlohmann::json& event) {
  const std::string text =
      fmt::format("{}{}{}", separator,
                  event.dump(-1, ' ', false, nlohmann::json::error_handler_t::replace), ending);
  const std::lock_guard lock(trace_mutex);
  if (file < 0) return;
  if (pwrite(file, text.data(), text.size(), end) == std::ssize(text)) {
    end += std::ssize(text) - std::ssize(ending);
    return;
  }
  complain("any further");
  if (ftruncate(file, end) == 0) std::ignore = pwrite(file, ending.data(), ending.size(), end);
  file = -1;
}

nlohmann::json naming(const char* what, uint64_t track, std::string_view name) {
  return {
      {"ph", "M"}, {"name", what}, {"pid", getpid()}, {"tid", track}, {"args", {{"name", name}}}};
}

bool start_tracing() noexcept {
  const char* wanted = secure_getenv("ISOBIT_TRACE");
  if (wanted == nullptr || *wanted == '\0') return false;
  try {
    std::string path = wanted;
    file = open_locked(wanted);
    if (file < 0 && errno == EWOULDBLOCK) {
      // Another process has it, such as this one's parent.
      path.insert(path.size() - (path.ends_with(".json") ? 5 : 0), fmt::format(".{}", getpid()));
      file = open_locked(path.c_str());
    }
    if (file < 0 || ftruncate(file, 0) != 0) {
      complain(path.c_str());
      return false;
    }
    append("[\n", naming("process_name", 0, program_invocation_short_name));
    return true;
  } catch (const std::exception&) {
    return false;
  }
}

// An event that there is no memory for is left out, as are those of a forked child.
template <class Make>
void record(Make make) noexcept {
  if (!is_tracing || fork_generation() != 0) return;
  try {
    append(",\n", make());
  } catch (const std::exception&) {
    return;
  }
}

double microseconds(Clock::duration duration) {
  return std::chrono::duration<double, std::micro>(duration).count();
}

}  // namespace

const bool is_tracing = start_tracing();

uint64_t add_track(std::string_view name) noexcept {
  // Past every thread's id.
  static constinit std::atomic<uint64_t> next = uint64_t{1} << 23;
  const uint64_t track = next++;
  record([&] { return naming("thread_name", track, name); });
  return track;
}

void trace(uint64_t track, std::string_view kind, std::string_view name, std::string_view device,
           Clock::time_point start) noexcept {
  const Clock::duration taken = Clock::now() - start;
  const DefaultFloatEnvironment environment;
  record([&] {
    return nlohmann::json{
        {"ph", "X"},
        {"cat", kind},
        {"name", name.empty() ? std::string(kind) : fmt::format("{} {}", kind, name)},
        {"pid", getpid()},
        {"tid", track == 0 ? static_cast<uint64_t>(gettid()) : track},
        {"ts", microseconds(start.time_since_epoch())},
        {"dur", microseconds(taken)},
        {"args", {{"device", device}}}};
  });
}

}  // namespace isobit::host
