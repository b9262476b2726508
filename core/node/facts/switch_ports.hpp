// Finds the switch port at the other end of each cable: from lldpd on Ethernet, and from the switch on InfiniBand.
#pragma once

#include "fabricgate/description.hpp"
#include "fabricgate/facts.hpp"

namespace fabricgate::node {

// The read-only commands that tell of this node's neighbours.
std::vector<NodeCommand> switch_port_queries(const NodeFacts& facts);

// Sets `switch_port` on the ports and interfaces. `answers` has the output of each query that succeeded, by name.
void set_switch_ports(const std::map<std::string, std::string>& answers, NodeFacts& facts);

}  // namespace fabricgate::node
