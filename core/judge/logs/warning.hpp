#pragma once

#include <map>

#include "judge/logs/output_line.hpp"
#include "judge/logs/scan.hpp"

namespace fabricgate::judge {

// An error in a process's own words: a warning of NCCL, or an exception.
struct Warning {
  std::string host;
  std::vector<int> ranks;
  std::string time;  // as `time_in` gives it
  std::string message;
  Quote quote;
  Speaker speaker;
  std::uint64_t last_line = 0;  // of its last repeat; 0 for a line that only matched a pattern
  bool is_exception = false;
  bool was_caught = false;  // it seems that the process only logged the exception
  bool fatal = false;       // the line itself shows that the process failed
  bool survived = false;    // the process is known to have gone on
};

// A hash that is the same for every repeat of a warning.
std::size_t wording_of(std::string_view message);

// One process's warnings, keyed by their wording.
using Warnings = std::map<std::size_t, Warning>;

// Adds a warning and returns it, unless it repeats the wording of an earlier one. Past a limit, it replaces the newest,
// so that a process's first and last warnings are both kept.
Warning* add_warning(Warnings& warnings, std::string_view message, std::string_view line, const Place& place);

}  // namespace fabricgate::judge
