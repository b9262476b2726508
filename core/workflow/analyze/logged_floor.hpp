// Derives a floor for a saved run, by describing its job to the code that derives the floor of a live one.
#pragma once

#include "judge/verdict/proof.hpp"
#include "judge/verdict/run_verdict.hpp"
#include "plan/request.hpp"

namespace fabricgate::workflow {

// The line rate is only ever the one that the user stated. `criteria` gives the run's check and fabric.
Derivation derive_for_log(const judge::Run& run, const judge::TransportEvidence& evidence,
                          const judge::Criteria& criteria, const plan::Request& request, const References& references);

}  // namespace fabricgate::workflow
