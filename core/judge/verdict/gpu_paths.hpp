// How data left each GPU: to the other GPUs of its host, and to the NICs.
#pragma once

#include "judge/verdict/run_verdict.hpp"

namespace fabricgate::judge {

// An error for each host whose GPUs reach each other by a slower way than those of a like host.
void judge_paths_within_hosts(const Run& run, Judgement& judgement);

// Reports the share of connections that have GPUDirect RDMA. Where it is `expected`, a host that lacks what its like
// has gets an error. NCCL turns it off by design for a distant GPU, so what like hosts all lack is a warning.
void judge_gdr(const Run& run, bool expected, Judgement& judgement);

}  // namespace fabricgate::judge
