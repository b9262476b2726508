// `topo`: how far each GPU is from each NIC.
#pragma once

#include "model/requirements.hpp"
#include "model/stored/document.hpp"

namespace fabricgate::workflow {

// The PCIe topology of this machine, or of the captured node in `root`.
topo::Topology topology_of_node(const std::optional<std::string>& root, const References& references);

Document describe_topology(const topo::Topology& topology);

}  // namespace fabricgate::workflow
