#pragma once

#include "judge/examiner.hpp"
#include "plan/request.hpp"

namespace fabricgate::workflow {

// Decides which check and fabric a logged run is held to, and examines it.
Judgement examine_log(const judge::Run& run, const plan::Request& request, const judge::Examiner& examiner,
                      bool prove_observed);

}  // namespace fabricgate::workflow
