#pragma once

#include "fabricgate/detection.hpp"

namespace fabricgate::judge {

// The fraction of the node's GPUs that would get GPUDirect with their nearest compute NIC at this NCCL_NET_GDR_LEVEL,
// such as "PXB". Null if the level is unknown, or if the PCIe tree does not show the distances.
std::optional<double> predicted_gdr_share(const NodeFacts& node, const std::vector<Nic>& nics, std::string_view level);

}  // namespace fabricgate::judge
