// Checks with the NICs' own counters that a trial's traffic went through them.
#pragma once

#include "cluster/fleet/counters.hpp"
#include "cluster/fleet/record.hpp"
#include "workflow/runner/trial_run.hpp"

namespace fabricgate::workflow {

// Whether the trial's traffic must pass through NICs whose counters the plugin knows.
bool crosses_nics(const TrialRun& trial);

// Whether a healthy job whose largest size is `bytes` spreads its traffic evenly over the node's NICs.
bool uses_every_nic(const RankSpec& spec, const NodeFacts& node, std::uint64_t bytes);

// Adds what the counters show to the trial's judgement. `before` and `after` are keyed by each node's index in the
// fleet.
void add_counter_proof(TrialRun& trial, const cluster::JobRecord& record, const cluster::CounterReading& before,
                       const cluster::CounterReading& after);

}  // namespace fabricgate::workflow
