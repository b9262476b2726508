// What the facts alone say about whether nodes can run a check.
#pragma once

#include "fabricgate/detection.hpp"

namespace fabricgate {

bool has_gpu(const NodeFacts& node);

// The nodes on which CUDA offers no GPU. NCCL cannot run while there is one.
std::vector<Finding> find_missing_gpus(const std::vector<NodeFacts>& nodes);

// The nodes that have fewer GPUs, or compute NICs, than most of the others.
std::vector<Finding> find_odd_gpu_counts(const std::vector<NodeFacts>& nodes);
std::vector<Finding> find_odd_nic_counts(const std::vector<NodeFacts>& nodes, const std::vector<Detection>& detections);

}  // namespace fabricgate
