#pragma once

#include "judge/verdict/run_verdict.hpp"

namespace fabricgate::judge {

// Did the host engine use just the NICs that it was meant to?
void judge_used_nics(const Run& run, const Criteria& criteria, Judgement& judgement);

// Did NCCL open every compute NIC? Those are the criteria's or, failing that, those of like hosts.
void judge_listed_nics(const Run& run, const Criteria& criteria, Judgement& judgement);

// By host, the listed ports that are of a kind that carried traffic. NCCL may also list storage and management NICs.
std::map<std::string, std::vector<ListedPort>> compute_ports(const Run& run);

}  // namespace fabricgate::judge
