#pragma once

#include "judge/verdict/run_verdict.hpp"

namespace fabricgate::judge {

// Names the logged distances of the NICs that ranks used, and warns of a far one that had a cost.
void judge_distances(const Run& run, Judgement& judgement);

}  // namespace fabricgate::judge
