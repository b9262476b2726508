#pragma once

#include "judge/hang/evidence.hpp"

namespace fabricgate::judge {

// Sorts dumps into jobs, the latest last. A dump has no job id, and each job overwrites only the dumps of the ranks
// that are still alive, so this goes by the times of the calls, the number of ranks and the folders.
std::vector<JobRecord> jobs_of_dumps(const std::vector<Dump>& dumps);

}  // namespace fabricgate::judge
