// The rules for what the host engine's ranks report besides their table. They run after the speed is judged, because
// they explain a slow figure or set it aside.
#pragma once

#include "judge/logs/run.hpp"
#include "model/result.hpp"

namespace fabricgate::judge {

// Says if the CPU set the figure, in which case a low figure is no evidence against the network. Returns whether it
// did.
bool judge_effort(const Run& run, Judgement& judgement);

// Names the dead paths of a mesh, and the slow ones if `speeds_count`.
void judge_paths(const Run& run, bool speeds_count, Judgement& judgement);

// Whether the finding says that the run was slower than a floor or a baseline.
bool is_too_slow(const Finding& finding);

}  // namespace fabricgate::judge
