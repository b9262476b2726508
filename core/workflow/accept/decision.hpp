// Derives the decisions, on each node and on the cluster, from a ledger.
#pragma once

#include "workflow/accept/ledger.hpp"

namespace fabricgate::workflow::accept {

// `stop` says why the run is not complete, if something stopped it.
Document decide(Ledger ledger, const std::optional<Finding>& stop = {});

// Adds what happened outside the stages, such as the launcher's findings. That can make the decision worse, and never
// better.
void add_outside_result(const Result& outside, Document& document);

// Clears the history's entries that the run has shown to be gone, and drops the checkpoint of a complete run. Returns
// the baseline, if the cluster is accepted and any speed was measured.
std::optional<Baseline> close_attempt(Document& document);

}  // namespace fabricgate::workflow::accept
