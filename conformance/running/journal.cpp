#include "conformance/running/journal.hpp"

#include <fmt/format.h>
#include <isobit/library.h>
#include <sys/file.h>
#include <unistd.h>

#include <filesystem>
#include <fstream>
#include <nlohmann/json.hpp>

#include "conformance/outcome_json.hpp"

namespace isobit::conformance {
namespace {

std::string line_of(const Json& entry) {
  return entry.dump(-1, ' ', false, Json::error_handler_t::replace);
}

// All that an outcome depends on, beside its case's name.
std::string heading_of(const Selection& selection, const std::vector<Subject>& subjects) {
  Json heading{{"isobit_journal", 1},
               {"version", isobit_version()},
               {"seed", selection.seed},
               {"max_ulp", selection.ulp_limit ? Json(*selection.ulp_limit) : Json()},
               {"devices", Json::array()}};
  for (const Subject& subject : subjects) {
    heading["devices"].push_back({{"id", subject.facts.id},
                                  {"name", subject.facts.name},
                                  {"driver", subject.facts.driver},
                                  {"options", subject.options},
                                  {"plugin_digest", subject.plugin_digest}});
  }
  return line_of(heading);
}

std::string last_failure() { return std::generic_category().message(errno); }

}  // namespace

Journal::Journal(std::string path, const Selection& selection, const std::vector<Subject>& subjects)
    : path_(std::move(path)), file_(nullptr, std::fclose) {
  std::error_code ignored;
  if (std::filesystem::exists(path_, ignored) && !std::filesystem::is_regular_file(path_, ignored))
    refuse("not a regular file");
  file_.reset(std::fopen(path_.c_str(), "a+e"));
  if (!file_) refuse("cannot open: " + last_failure());
  if (flock(fileno(file_.get()), LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK)
    refuse("another run is using it");
  const std::string heading = heading_of(selection, subjects);
  std::ifstream stored(path_);
  std::string line;
  std::getline(stored, line);
  // A line without its end was cut off as it was written.
  const bool is_new = stored.eof() && heading.starts_with(line);
  if (!is_new && !line.starts_with(R"({"isobit_journal":)"))
    refuse("not a journal of `isobit conform`");
  if (!is_new && line != heading) {
    refuse(
        fmt::format("it is the journal of another run; remove it, or name another file\n"
                    "that run: {}\nthis run: {}",
                    line, heading));
  }
  size_t whole_bytes = is_new ? 0 : line.size() + 1;
  for (int number = 2; std::getline(stored, line) && !stored.eof(); ++number) {
    try {
      const Json entry = Json::parse(line);
      outcomes_[{entry.at("device").get<size_t>(), entry.at("name").get<std::string>()}] = entry;
    } catch (const std::exception&) {
      refuse(fmt::format("line {} is damaged", number));
    }
    whole_bytes += line.size() + 1;
  }
  if (ftruncate(fileno(file_.get()), static_cast<off_t>(whole_bytes)) != 0)
    refuse("cannot write: " + last_failure());
  if (is_new) write(heading);
}

void Journal::refuse(const std::string& reason) const {
  throw Error(ISOBIT_INVALID_ARGUMENT, path_ + ": " + reason);
}

void Journal::write(const std::string& line) {
  if (std::fputs((line + "\n").c_str(), file_.get()) < 0 || std::fflush(file_.get()) != 0)
    refuse("cannot write: " + last_failure());
}

std::optional<Outcome> Journal::find(size_t device, const std::string& name) const {
  const auto found = outcomes_.find({device, name});
  if (found == outcomes_.end()) return std::nullopt;
  return found->second;
}

void Journal::append(size_t device, const std::string& name, const Outcome& outcome) {
  Json entry{{"device", device}, {"name", name}};
  to_json(entry, outcome);
  write(line_of(entry));
}

}  // namespace isobit::conformance
