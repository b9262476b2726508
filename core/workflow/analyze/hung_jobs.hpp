#pragma once

#include "judge/logs/log_files.hpp"
#include "workflow/analyze/analysis.hpp"

namespace fabricgate::workflow {

// Adds each hang that the files show to the check of its job's log, or as a check of its own. Sets `analysis.hang`.
void add_hangs(const judge::LogFiles& files, const plan::Request& request, const judge::Judge& judge,
               Analysis& analysis);

}  // namespace fabricgate::workflow
