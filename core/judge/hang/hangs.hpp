// Joins the dumps, the watchdog's lines and the RAS reports of each job, and says where it hung.
#pragma once

#include "judge/hang/suspects.hpp"
#include "judge/logs/run.hpp"

namespace fabricgate::judge {

struct JobHang {
  std::string source;
  std::optional<int> ranks;
  bool is_of_log = false;    // the job is the one whose log was given
  std::optional<Hang> hang;  // null if the job shows none
  Finding finding;
};

// Returns one item for each job, the latest first. `log` is the input's log that has no table, if there is one.
std::vector<JobHang> find_hangs(const HangEvidence& evidence, const Run* log);

}  // namespace fabricgate::judge
