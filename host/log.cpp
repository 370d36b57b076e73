#include "host/log.hpp"

#include <pthread.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <cstdlib>
#include <memory>
#include <mutex>
#include <string_view>

namespace isobit::host {
namespace {

constexpr std::array level_names{"warning", "info", "debug"};

constinit std::mutex log_mutex;
constinit isobit_logger chosen_logger = nullptr;
constinit void* logger_context = nullptr;
constinit std::atomic<int64_t> logger_level = -1;

[[gnu::constructor]] void free_log_in_children() {
  pthread_atfork(nullptr, nullptr, [] { std::construct_at(&log_mutex); });
}

uint32_t level_of_environment() {
  const char* text = secure_getenv("ISOBIT_LOG");
  const std::string_view wanted = text == nullptr ? "" : text;
  if (wanted.empty() || wanted == "0" || wanted == "off") return 0;
  const auto* named = std::ranges::find(level_names, wanted);
  return named == level_names.end() ? ISOBIT_LOG_INFO : named - level_names.begin() + 1;
}

}  // namespace

void set_logger(isobit_logger logger, uint32_t level, void* context) {
  const std::lock_guard lock(log_mutex);
  chosen_logger = logger;
  logger_context = context;
  logger_level = logger == nullptr ? -1 : int64_t{level};
}

bool is_logged(uint32_t level) {
  static const uint32_t usual = level_of_environment();
  const int64_t chosen = logger_level;
  return level <= (chosen < 0 ? usual : chosen);
}

void log_text(uint32_t level, const char* message) noexcept {
  level = std::clamp(level, ISOBIT_LOG_WARNING, ISOBIT_LOG_DEBUG);
  if (message == nullptr || !is_logged(level)) return;
  const std::lock_guard lock(log_mutex);
  if (!is_logged(level)) return;
  if (chosen_logger != nullptr) return chosen_logger(logger_context, level, message);
  std::fprintf(stderr, "isobit: %s: %s\n", level_names[level - 1], message);
}

void warn_unasked(const char* message) noexcept {
  if (logger_level >= 0 || secure_getenv("ISOBIT_LOG") != nullptr) {
    return log_text(ISOBIT_LOG_WARNING, message);
  }
  std::fprintf(stderr, "isobit: warning: %s\n", message);
}

}  // namespace isobit::host
