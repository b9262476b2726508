// Tells whether a job is using the GPUs, without opening them.
#pragma once

#include "fabricgate/description.hpp"
#include "fabricgate/facts.hpp"

namespace fabricgate::workflow {

void ask_for_gpu_usage(Probes& probes);

// The addresses of the GPUs that compute or hold a job's memory. Null if the use of any GPU is unknown. Only the GPUs
// that the runtime offers to this process count.
std::optional<std::vector<std::string>> find_busy_gpus(const NodeFacts& node);

}  // namespace fabricgate::workflow
