// What the facts alone say about whether nodes can run a check.
#pragma once

#include "plan/selection.hpp"

namespace fabricgate::plan {

bool has_gpu(const NodeFacts& node);

// The nodes on which CUDA offers no GPU. NCCL cannot run while there is one.
std::vector<Finding> find_missing_gpus(const std::vector<NodeFacts>& nodes);

// The nodes that have less than they must: less than the recipe or their platform says, or else less than most of the
// others. Only a job that `uses_gpus` needs CUDA to offer them, and the nodes where it offers none are passed over.
std::vector<Finding> find_gpu_shortfalls(const std::vector<NodeFacts>& nodes, const Requirements& requirements,
                                         bool uses_gpus);
// The same for compute NICs, beyond what the selection's own findings say.
std::vector<Finding> find_nic_shortfalls(const std::vector<NodeFacts>& nodes, const Selection& selection);

}  // namespace fabricgate::plan
