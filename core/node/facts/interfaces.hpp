#pragma once

#include "node/facts/pci.hpp"

namespace fabricgate::node {

// Lists the interfaces in this process's network namespace, even if /sys was mounted in another namespace.
std::vector<NetInterface> live_interfaces(const TreePath& top);

// Lists the interfaces in a captured tree. They have no IP addresses, because a captured tree holds none.
std::vector<NetInterface> captured_interfaces(const TreePath& top, const PciFolders& pci);

// Marks the management interfaces as `default_route`. `facts` must already hold the PCI devices, ports and interfaces.
void mark_default_routes(const TreePath& top, NodeFacts& facts);

}  // namespace fabricgate::node
