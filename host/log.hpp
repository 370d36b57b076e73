// Messages for the application's logger, or for standard error as ISOBIT_LOG asks.
#pragma once

#include <fmt/format.h>
#include <isobit/log.h>

#include <utility>

namespace isobit::host {

void set_logger(isobit_logger logger, uint32_t level, void* context);
bool is_logged(uint32_t level);
void log_text(uint32_t level, const char* message) noexcept;
// A warning that goes to standard error also if the application has said nothing about logging.
void warn_unasked(const char* message) noexcept;

// Never call it while holding a mutex.
template <class... Values>
void log(uint32_t level, fmt::format_string<Values...> text, Values&&... values) noexcept {
  if (!is_logged(level)) return;
  try {
    log_text(level, fmt::format(text, std::forward<Values>(values)...).c_str());
  } catch (const std::exception&) {
    log_text(level, "out of host memory");
  }
}

}  // namespace isobit::host
