#pragma once

#include "judge/examiner.hpp"
#include "plan/request.hpp"

namespace fabricgate {

// Decides which check and fabric a logged run is held to, and examines it.
Judgement examine_log(const Run& run, const Request& request, const Examiner& examiner, bool prove_observed);

}  // namespace fabricgate
