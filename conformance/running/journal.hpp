// The outcomes so far, kept in a file so that a run that was cut off can go on. Its first line says
// what was checked; each other line is one case on one device.
#pragma once

#include <cstdio>
#include <map>
#include <memory>

#include "conformance/running/selection.hpp"
#include "conformance/running/subjects.hpp"

namespace isobit::conformance {

class Journal {
 public:
  // Throws, and leaves the file alone, if it is no journal, is in use, or is that of another run.
  Journal(std::string path, const Selection& selection, const std::vector<Subject>& subjects);

  // Of those that were there at the start.
  [[nodiscard]] std::optional<Outcome> find(size_t device, const std::string& name) const;
  void append(size_t device, const std::string& name, const Outcome& outcome);

 private:
  [[noreturn]] void refuse(const std::string& reason) const;
  void write(const std::string& line);

  std::string path_;
  std::unique_ptr<std::FILE, int (*)(std::FILE*)> file_;
  std::map<std::pair<size_t, std::string>, Outcome> outcomes_;
};

}  // namespace isobit::conformance
