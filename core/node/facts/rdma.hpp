#pragma once

#include "node/facts/pci.hpp"

namespace fabricgate::node {

// Reads the node's RDMA ports. If a partial capture shows a PCI function only through its RDMA device, that function is
// added to `pci`.
std::vector<RdmaPort> read_rdma_ports(const TreePath& top, bool captured, PciFolders& pci);

}  // namespace fabricgate::node
