#pragma once

#include "judge/verdict/run_verdict.hpp"

namespace fabricgate::judge {

// Checks that the host engine used exactly the intended NICs.
void judge_used_nics(const Run& run, const Criteria& criteria, Judgement& judgement);

// Checks that NCCL opened every compute NIC. The expected NICs come from `criteria`, or else from similar hosts.
void judge_listed_nics(const Run& run, const Criteria& criteria, Judgement& judgement);

// Each host's listed ports that resemble a port that carried traffic, in name, link layer and speed. This leaves out
// the storage and management NICs that NCCL may also list.
std::map<std::string, std::vector<ListedPort>> compute_ports(const Run& run);

}  // namespace fabricgate::judge
