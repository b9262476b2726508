// Decides from the nodes' facts, without running anything, whether they have the GPUs and NICs that a check needs.
#pragma once

#include "plan/selection.hpp"

namespace fabricgate::plan {

bool has_gpu(const NodeFacts& node);

// One error for each node on which the GPU runtime sees no GPU. A single such node stops NCCL from running. Calls
// require_one_gpu_vendor first, so that another vendor's GPUs are not reported as a broken driver.
std::vector<Finding> find_missing_gpus(const std::vector<NodeFacts>& nodes, const GpuVendors& vendors);

// Reports the nodes whose GPUs fall short of the recipe, of their platform, or of most other nodes. With `uses_gpus`,
// only GPUs that the runtime sees count. Nodes where it sees none are skipped, because find_missing_gpus reports them.
std::vector<Finding> find_gpu_shortfalls(const std::vector<NodeFacts>& nodes, const Requirements& requirements,
                                         const GpuVendors& vendors, bool uses_gpus);
// Compares the nodes' compute NICs with each other. select_fabric has already compared them with the requirements.
std::vector<Finding> find_nic_shortfalls(const std::vector<NodeFacts>& nodes, const Selection& selection);

}  // namespace fabricgate::plan
