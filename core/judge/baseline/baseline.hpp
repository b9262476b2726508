// Makes a baseline from runs, and compares a run with one.
#pragma once

#include "model/baseline.hpp"

namespace fabricgate::judge {

RunShape shape_of(const CheckResult& check);

// Throws Error "baseline.refused" if a run failed or is unproven, or if two runs of one check differ in shape.
Baseline capture_baseline(const std::vector<Judgement>& runs);

// Throws Error "baseline.mismatch" if the baseline has no runs of that shape.
const BaselineCheck& matching_check(const Baseline& baseline, const std::string& name, const RunShape& shape);

// Adds a finding if any size is slower than the baseline's spread allows, and one for what changed in the set-up.
void compare_with_baseline(const BaselineCheck& baseline, Judgement& judgement);

}  // namespace fabricgate::judge
