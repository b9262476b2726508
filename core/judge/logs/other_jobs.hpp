// Separates a run from the output of other jobs around it, so that a good run cannot hide another job's failure.
#pragma once

#include "judge/logs/section.hpp"

namespace fabricgate::judge {

struct SectionParts {
  const Section& section;
  bool has_table = false;                  // the section holds the run's table
  std::vector<const ProcessLog*> own;      // the processes that are ranks of the run
  std::vector<const ProcessLog*> foreign;  // the processes that are not
};

// Adds the section's known lines to the run. Those printed before the run began or after it ended, and the foreign
// processes, go to `run.other_jobs`.
void divide_section(const SectionParts& parts, Run& run);

// Containers reuse process ids, so a failed job's log may name a process of a run that succeeded. Moves such logs from
// `processes` to `run.other_jobs`.
void set_aside_namesakes(std::vector<const ProcessLog*>& processes, Run& run);

}  // namespace fabricgate::judge
