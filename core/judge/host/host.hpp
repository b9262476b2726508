// The rules for what the host engine's ranks report besides their table. They run after the speed is judged, because
// they explain a slow figure or set it aside.
#pragma once

#include "judge/logs/run.hpp"
#include "model/result.hpp"

namespace fabricgate::judge {

// Says if the CPU set the figure, in which case a low figure is no evidence against the network. Returns the hosts
// whose CPU was the limit.
std::set<std::string> judge_effort(const Run& run, Judgement& judgement);

// If the judgement says that the CPU set the figure, turns a missed floor or baseline from an error into a doubt.
void excuse_cpu_bound(Judgement& judgement);

// Names the dead and the slow paths of a mesh. A path with an end on a `cpu_bound` host is not called slow.
void judge_paths(const Run& run, const std::set<std::string>& cpu_bound, Judgement& judgement);

// Whether the finding says that the run was slower than a floor or a baseline.
bool is_too_slow(const Finding& finding);

}  // namespace fabricgate::judge
