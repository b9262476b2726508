// One run for each value of a setting, repeated, and compared.
#pragma once

#include "model/sweep.hpp"
#include "workflow/gate/gate.hpp"

namespace fabricgate::workflow {

// The levels from the most restrictive, and the baseline.
SweepResult gdr_sweep();

// Measures each value once a round, in an order that turns, so that drift favours none. A failure is a result.
void run_sweep(const plan::Request& request, const judge::Judge& judge, RunContext& context, SweepResult& sweep,
               Result& result);

// Fills in the statistics, and recommends the first value that is within noise of the best. Gives the sweep's verdict.
Verdict conclude_sweep(SweepResult& sweep);

}  // namespace fabricgate::workflow
