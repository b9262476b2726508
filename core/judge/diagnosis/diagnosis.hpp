#pragma once

#include "judge/diagnosis/catalogue.hpp"
#include "judge/verdict/run_verdict.hpp"

namespace fabricgate::judge {

// Adds a finding for the earliest cause of failure in the logs, and lists the errors that followed as its consequences.
void diagnose(const Run& run, const Catalogue& catalogue, Judgement& judgement);

// Removes the findings that ask for a benchmark and its log, which is no help to a user whose job has just failed.
void drop_missing_measurement(std::vector<Finding>& findings);

}  // namespace fabricgate::judge
