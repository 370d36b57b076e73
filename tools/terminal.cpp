#include "tools/terminal.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <unistd.h>

#include <cerrno>
#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <nlohmann/json.hpp>

#include "conformance/reports/text.hpp"
#include "tools/arguments.hpp"

namespace isobit::tool {
namespace {

std::FILE* results() {
  static std::FILE* const stream = [] {
    std::FILE* copy = fdopen(fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 3), "w");
    if (copy == nullptr) refuse("standard output is closed");
    return copy;
  }();
  return stream;
}

constexpr const char* clear_line = "\r\033[K";

}  // namespace

void claim_standard_output() {
  results();
  dup2(STDERR_FILENO, STDOUT_FILENO);
}

void finish_output() {
  if (std::fflush(results()) != 0 || std::ferror(results()) != 0) {
    refuse("cannot write to standard output: " + std::generic_category().message(errno));
  }
}

void print(const std::string& text) { std::fputs((text + "\n").c_str(), results()); }

void print_json(const Json& document) {
  print(document.dump(2, ' ', true, Json::error_handler_t::replace));
}

void print_table(const std::vector<std::vector<std::string>>& rows) {
  std::vector<size_t> widths;
  for (const auto& row : rows) {
    widths.resize(std::max(widths.size(), row.size()));
    for (size_t column = 0; column < row.size(); ++column)
      widths[column] = std::max(widths[column], row[column].size());
  }
  for (const auto& row : rows) {
    std::string line;
    for (size_t column = 0; column < row.size(); ++column)
      line += fmt::format("{:{}}", conformance::plain_text(row[column]), widths[column] + 2);
    print(line.erase(line.find_last_not_of(' ') + 1));
  }
}

std::string printable(const std::string& text) {
  std::string result;
  size_t start = 0;
  for (size_t end = 0; (end = text.find('\n', start)) != std::string::npos; start = end + 1)
    result += conformance::plain_text(text.substr(start, end - start)) + "\n";
  return result + conformance::plain_text(text.substr(start));
}

std::string verdict_text(bool good, const std::string& text) {
  const char* no_colour = std::getenv("NO_COLOR");
  if (isatty(fileno(results())) == 0 || (no_colour != nullptr && *no_colour != '\0')) return text;
  return fmt::format("\033[1;{}m{}\033[0m", good ? 32 : 31, text);
}

std::string duration_text(double seconds) {
  if (std::isnan(seconds)) return "-";
  if (seconds >= 1) return fmt::format("{:.2f} s", seconds);
  if (seconds < 1e-6) return fmt::format("{:.0f} ns", seconds * 1e9);
  return seconds >= 1e-3 ? fmt::format("{:.2f} ms", seconds * 1e3)
                         : fmt::format("{:.1f} us", seconds * 1e6);
}

Progress::~Progress() {
  if (shown_) std::fputs(clear_line, stderr);
}

void Progress::show(size_t done, size_t total, const std::string& activity) {
  if (isatty(STDERR_FILENO) == 0) return;
  fmt::print(stderr, "{}[{}/{}] {:.60}", clear_line, done + 1, total, activity);
  shown_ = true;
}

}  // namespace isobit::tool
