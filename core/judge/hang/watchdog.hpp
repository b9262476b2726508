// The lines that PyTorch's watchdog prints when an operation times out.
#pragma once

#include "judge/hang/evidence.hpp"
#include "judge/logs/output_line.hpp"
#include "judge/logs/scan.hpp"

namespace fabricgate::judge {

std::optional<WatchdogLine> parse_watchdog_line(const OutputLine& line, const Place& place);

// Sorts the lines into jobs, the latest last. `size` is the number of ranks, if NCCL's log shows it.
std::vector<JobRecord> jobs_of_watchdog_lines(const std::vector<WatchdogLine>& lines, std::optional<int> size);

}  // namespace fabricgate::judge
