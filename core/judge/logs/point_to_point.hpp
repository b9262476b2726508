#pragma once

#include "judge/logs/host_summary.hpp"

namespace fabricgate::judge {

// Fills in `run.point_to_point`. The run's `host_of_rank` must already be set.
void summarize_point_to_point(const std::vector<PlacedProcess>& processes, Run& run);

}  // namespace fabricgate::judge
