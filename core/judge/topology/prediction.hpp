#pragma once

#include "fabricgate/detection.hpp"

namespace fabricgate::judge {

// The share of the node's GPUs that get GPUDirect with their nearest compute NIC at this NCCL_NET_GDR_LEVEL, such as
// "PXB". Null if its PCIe tree tells nothing.
std::optional<double> predicted_gdr_share(const NodeFacts& node, const std::vector<Nic>& nics, std::string_view level);

}  // namespace fabricgate::judge
