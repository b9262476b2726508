// What a run of one node through its own NICs can show, and what it cannot.
#pragma once

#include "judge/logs/run.hpp"
#include "model/result.hpp"

namespace fabricgate::judge {

// Notes what the run left untested. If the node's NICs never reached each other, turns the errors into a doubt, because
// the fabric's rails may be isolated by design. Call it after the diagnosis.
void judge_through_nics(const Run& run, Judgement& judgement);

}  // namespace fabricgate::judge
