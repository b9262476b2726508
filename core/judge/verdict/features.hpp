// Reports whether a run used its fabric's features, and fails a run that lacks one which the recipe requires.
#pragma once

#include "judge/verdict/proof.hpp"
#include "judge/verdict/run_verdict.hpp"

namespace fabricgate::judge {

// `broke` says that the run has an error of its own, which explains any missing evidence.
void judge_features(const Run& run, const Criteria& criteria, const config::Registry& registry,
                    const TransportEvidence& evidence, bool broke, Judgement& judgement);

}  // namespace fabricgate::judge
