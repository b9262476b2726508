#pragma once

#include "judge/verdict/run_verdict.hpp"

namespace fabricgate::judge {

// Checks that the table is complete and its sums are correct. Returns the row of the gated size, if it can be judged.
// `broke` means that a failure is already reported, so missing rows need no finding of their own.
std::optional<Row> judge_table(const Run& run, bool broke, Judgement& judgement);

// Rules out a pass if a row's time and bandwidths contradict each other, or if the gated row shows no bandwidth.
void judge_figures(const Run& run, const Row& gated, Judgement& judgement);

// Records the small-message latency, and warns if busbw collapses as the size grows.
void judge_curve(const Run& run, Judgement& judgement);

// Sets the check's floor to the first of these that applies at the gated size: the stated floor, the baseline's floor,
// or the derived floor. If none applies, adds a finding that says why.
void choose_floor(const Criteria& criteria, Judgement& judgement);
void judge_speed(const std::optional<Row>& gated, const Criteria& criteria, Judgement& judgement);

// Adds a finding if busbw is higher than the hardware allows, or overstates what the network carried.
void judge_bound(const Run& run, const Row& gated, const Criteria& criteria, Judgement& judgement);

}  // namespace fabricgate::judge
