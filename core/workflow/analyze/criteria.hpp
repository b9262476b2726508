#pragma once

#include "judge/judge.hpp"
#include "plan/request.hpp"

namespace fabricgate::workflow {

// Decides which check and fabric a logged run is held to, and examines it.
Judgement examine_log(const judge::Run& run, const plan::Request& request, const judge::Judge& judge,
                      bool prove_observed);

}  // namespace fabricgate::workflow
