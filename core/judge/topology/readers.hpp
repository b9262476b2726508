// The sources of a topology. Those that read a file throw Error "input.topology", with the cause.
#pragma once

#include "fabricgate/facts.hpp"
#include "model/topology.hpp"

namespace pugi {
class xml_document;
}

namespace fabricgate::topo {

Topology from_facts(const NodeFacts& node);
// Tells the kind of file from its content.
Topology from_file(const std::string& path);

Topology from_nccl_xml(const pugi::xml_document& document);
Topology from_hwloc_xml(const pugi::xml_document& document);
Topology from_nvidia_smi(std::string_view text);

[[noreturn]] void refuse_file(const std::string& cause);

}  // namespace fabricgate::topo
