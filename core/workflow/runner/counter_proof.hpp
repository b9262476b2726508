// Checks with the NICs' own counters that a trial's traffic went through them.
#pragma once

#include "cluster/fleet/counters.hpp"
#include "cluster/fleet/record.hpp"
#include "workflow/runner/trial_run.hpp"

namespace fabricgate::workflow {

// Whether the trial's traffic must pass through NICs whose counters the plugin knows.
bool crosses_nics(const TrialRun& trial);

// Adds to the trial's judgement. The readings are by the fleet's node numbers.
void add_counter_proof(TrialRun& trial, const cluster::JobRecord& record, const cluster::CounterReading& before,
                       const cluster::CounterReading& after);

}  // namespace fabricgate::workflow
