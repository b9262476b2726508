// `sweep`: runs one check with each value of a variable, several times, and compares the speeds.
#pragma once

#include "model/stored/document.hpp"
#include "workflow/run/run.hpp"

namespace fabricgate::workflow {

// The values for `sweep gdr`: each NCCL_NET_GDR_LEVEL, most restrictive first, and a run over sockets for comparison.
SweepResult gdr_sweep();

// Measures each value once in each round. The order rotates, so that drift over time favours no value. A value that
// fails is recorded, and the sweep goes on.
void run_sweep(const plan::Request& request, const judge::Judge& judge, RunContext& context, SweepResult& sweep,
               Result& result);

// Fills in the statistics, and recommends the first value that is within noise of the best. Returns the verdict.
Verdict conclude_sweep(SweepResult& sweep);

// Runs the whole `sweep` command, from starting the agents to removing them.
Document launch_sweep(const Session& session, const plan::Request& request, const judge::Judge& judge,
                      SweepResult sweep);

}  // namespace fabricgate::workflow
