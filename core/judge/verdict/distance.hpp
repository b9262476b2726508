#pragma once

#include "judge/verdict/run_verdict.hpp"

namespace fabricgate::judge {

// Reports the logged distance from each rank's GPU to the NIC that it used. Warns about a distant NIC if a nearer one
// existed, or if the distance kept GPUDirect off.
void judge_distances(const Run& run, Judgement& judgement);

}  // namespace fabricgate::judge
