// Checks the paths that data took from each GPU: to the other GPUs in its host, and to the NICs.
#pragma once

#include "judge/verdict/run_verdict.hpp"

namespace fabricgate::judge {

// Adds an error for each host whose GPUs reach each other by a slower path than on a similar host.
void judge_paths_within_hosts(const Run& run, Judgement& judgement);

// Records the fraction of connections that use GPUDirect RDMA. If GPUDirect is `expected`, a host gets an error when it
// lacks GPUDirect where a similar host has it. If all similar hosts lack it, that is only a warning, because NCCL turns
// it off on purpose for a GPU that is far from its NIC.
void judge_gdr(const Run& run, bool expected, Judgement& judgement);

}  // namespace fabricgate::judge
