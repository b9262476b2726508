#pragma once

#include "judge/verdict/run_verdict.hpp"

namespace fabricgate::judge {

// Is the table whole, and were its sums right? Gives the row to gate on, if it has one. Where the run is known to
// have `broke`, what it then lacks needs no finding of its own.
std::optional<Row> judge_table(const Run& run, bool broke, Judgement& judgement);

// Gives the check the first floor that holds at its gated size, or says why there is none.
void choose_floor(const Criteria& criteria, Judgement& judgement);
void judge_speed(const std::optional<Row>& gated, const Criteria& criteria, Judgement& judgement);

// Explains a figure that the hardware cannot have reached, or that overstates the network.
void judge_bound(const Run& run, const Row& gated, const Criteria& criteria, Judgement& judgement);

}  // namespace fabricgate::judge
