// Serial numbers, from the firmware's tables and from PCI vital product data (VPD). Only root may read either.
#pragma once

#include "node/facts/pci.hpp"

namespace fabricgate::node {

// Empty if the firmware has no serial number, or only a placeholder.
std::string read_node_serial(const TreePath& top);

// Sets the NICs' `serial` and `manages_switches`. `facts` must already hold the PCI devices, ports and interfaces.
void read_vital_product_data(const PciFolders& folders, NodeFacts& facts);

}  // namespace fabricgate::node
