#pragma once

#include "node/facts/pci.hpp"

namespace fabricgate::node {

// Those of this process's network namespace, whichever namespace /sys was mounted in.
std::vector<NetInterface> live_interfaces(const TreePath& top);

// A capture holds no addresses.
std::vector<NetInterface> captured_interfaces(const TreePath& top, const PciFolders& pci);

// The facts must already hold the node's PCI devices, ports and interfaces.
void mark_default_routes(const TreePath& top, NodeFacts& facts);

}  // namespace fabricgate::node
