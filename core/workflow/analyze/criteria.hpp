#pragma once

#include "judge/judge.hpp"
#include "plan/request.hpp"

namespace fabricgate::workflow {

// Decides which check and fabric apply to a logged run, and judges the run against them.
Judgement examine_log(const judge::Run& run, const plan::Request& request, const judge::Judge& judge,
                      bool prove_observed);

}  // namespace fabricgate::workflow
