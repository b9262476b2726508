#pragma once

#include "judge/diagnosis/catalogue.hpp"
#include "judge/verdict/run_verdict.hpp"

namespace fabricgate::judge {

// Adds the first cause that the logs show to a judged run, and folds its consequences under it.
void diagnose(const Run& run, const Catalogue& catalogue, Judgement& judgement);

}  // namespace fabricgate::judge
