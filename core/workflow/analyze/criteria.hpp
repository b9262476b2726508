#pragma once

#include "judge/judge.hpp"
#include "plan/request.hpp"

namespace fabricgate::workflow {

// Decides which check and fabric apply to a logged run, and judges the run against them.
Judgement examine_log(const judge::Run& run, const plan::Request& request, const judge::Judge& judge,
                      bool prove_observed);

// Judges the other jobs whose output surrounds a run. `own` is the judgement of the run itself.
std::vector<Judgement> examine_other_jobs(const judge::Run& run, const Judgement& own, const plan::Request& request,
                                          const judge::Judge& judge);

}  // namespace fabricgate::workflow
