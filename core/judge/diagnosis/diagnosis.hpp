#pragma once

#include "judge/diagnosis/catalogue.hpp"
#include "judge/verdict/run_verdict.hpp"

namespace fabricgate::judge {

// Adds a finding for the earliest cause of failure in the logs, and lists the errors that followed as its consequences.
void diagnose(const Run& run, const Catalogue& catalogue, Judgement& judgement);

}  // namespace fabricgate::judge
