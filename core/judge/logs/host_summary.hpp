#pragma once

#include "judge/logs/process_log.hpp"

namespace fabricgate::judge {

// A process, with the host and the ranks that it has in its run.
struct PlacedProcess {
  const ProcessLog* log = nullptr;
  std::string host;
  std::vector<int> ranks;
  bool renumbered = false;  // the rank numbers in its log differ from the job-wide ranks
};

// Fills in `run.host_logs`. The run's `host_of_rank` and its rank count must already be set.
void summarize_hosts(const std::vector<PlacedProcess>& processes, Run& run);

}  // namespace fabricgate::judge
