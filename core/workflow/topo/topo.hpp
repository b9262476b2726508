// `topo`: how far each GPU is from each NIC.
#pragma once

#include "config/plugins/registry.hpp"
#include "model/stored/document.hpp"

namespace fabricgate::workflow {

// The PCIe topology of this machine, or of the captured node in `root`.
topo::Topology topology_of_node(const std::optional<std::string>& root, const config::Registry& registry,
                                const References& references);

Document describe_topology(const topo::Topology& topology);

}  // namespace fabricgate::workflow
