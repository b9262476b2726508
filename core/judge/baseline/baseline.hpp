// Makes a baseline from runs, and compares a run with a baseline.
#pragma once

#include "model/baseline.hpp"

namespace fabricgate::judge {

RunShape shape_of(const CheckResult& check);

// Throws Error "baseline.refused" if a run failed or its transport is unproven, or if two runs of the same check differ
// in shape (engine, collective, fabric, ranks, hosts, staging or --cross-rail) or too much in speed. A run that is
// given again counts once, and adds a warning to `findings`.
Baseline capture_baseline(const std::vector<Judgement>& runs, std::vector<Finding>& findings);

// Throws Error "baseline.mismatch" if the baseline has no runs of that shape.
const BaselineCheck& matching_check(const Baseline& baseline, const std::string& name, const RunShape& shape);

// Adds an error if any size is slower than the baseline's spread allows, and a note that lists changes in the set-up.
// Rules out a pass if the run stops short of the baseline's sizes, or goes beyond them.
void compare_with_baseline(const BaselineCheck& baseline, Judgement& judgement);

}  // namespace fabricgate::judge
