#pragma once

#include "node/facts/pci.hpp"

namespace fabricgate {

// Those of this process's network namespace, whichever namespace /sys was mounted in.
std::vector<NetInterface> live_interfaces(const Place& top);

// A capture holds no addresses.
std::vector<NetInterface> captured_interfaces(const Place& top, const PciFolders& pci);

// The facts must already hold the node's PCI devices, ports and interfaces.
void mark_default_routes(const Place& top, NodeFacts& facts);

}  // namespace fabricgate
