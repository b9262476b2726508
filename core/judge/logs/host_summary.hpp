#pragma once

#include "judge/logs/process_log.hpp"

namespace fabricgate::judge {

// A process, and where its run places it.
struct PlacedProcess {
  const ProcessLog* log = nullptr;
  std::string host;
  std::vector<int> ranks;
  bool renumbered = false;  // the numbers in its log are not the ranks of the whole job
};

// Fills in `host_logs`, for a run whose ranks are already placed and counted.
void summarize_hosts(const std::vector<PlacedProcess>& processes, Run& run);

}  // namespace fabricgate::judge
