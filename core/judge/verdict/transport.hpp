#pragma once

#include "judge/verdict/run_verdict.hpp"

namespace fabricgate::judge {

// Checks that the run used the intended transport, its compute NICs and GPUDirect. Call judge_table first, which sets
// the gated size. `broke` means that a failure is already reported, so missing logs need no finding of their own.
void judge_transport(const Run& run, const Criteria& criteria, const config::Registry& registry, bool broke,
                     Judgement& judgement);

}  // namespace fabricgate::judge
