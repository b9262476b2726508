#pragma once

#include "judge/verdict/run_verdict.hpp"

namespace fabricgate::judge {

// Did the run use the transport that it should have, with GPUDirect? Needs the judgement's gated size.
void judge_transport(const Run& run, const Criteria& criteria, const config::Registry& registry, bool broke,
                     Judgement& judgement);

}  // namespace fabricgate::judge
