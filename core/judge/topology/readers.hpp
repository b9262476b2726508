// Builds a topology from a node's facts or from a file. The file readers throw Error "input.topology" on bad input.
#pragma once

#include "fabricgate/facts.hpp"
#include "model/protocol/gpu_vendor.hpp"
#include "model/topology.hpp"

namespace pugi {
class xml_document;
}

namespace fabricgate::judge {

topo::Topology topology_from_facts(const NodeFacts& node);
// Detects the file's format from its content.
topo::Topology topology_from_file(const std::string& path, const GpuVendors& vendors);

topo::Topology topology_from_nccl_xml(const pugi::xml_document& document);
topo::Topology topology_from_hwloc_xml(const pugi::xml_document& document, const GpuVendors& vendors);
topo::Topology topology_from_nvidia_smi(std::string_view text);

[[noreturn]] void refuse_topology_file(const std::string& cause);

// Findings about what the topology does not show, and where its GPU-to-NIC paths may mislead.
std::vector<Finding> topology_caveats(const topo::Topology& topology);

}  // namespace fabricgate::judge
