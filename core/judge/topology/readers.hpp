// The sources of a topology. Those that read a file throw Error "input.topology", with the cause.
#pragma once

#include "fabricgate/facts.hpp"
#include "model/topology.hpp"

namespace pugi {
class xml_document;
}

namespace fabricgate::judge {

topo::Topology topology_from_facts(const NodeFacts& node);
// Tells the kind of file from its content.
topo::Topology topology_from_file(const std::string& path);

topo::Topology topology_from_nccl_xml(const pugi::xml_document& document);
topo::Topology topology_from_hwloc_xml(const pugi::xml_document& document);
topo::Topology topology_from_nvidia_smi(std::string_view text);

[[noreturn]] void refuse_topology_file(const std::string& cause);

// What the paths leave out, or cannot be trusted for.
std::vector<Finding> topology_caveats(const topo::Topology& topology);

}  // namespace fabricgate::judge
