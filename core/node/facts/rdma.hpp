#pragma once

#include "node/facts/pci.hpp"

namespace fabricgate::node {

// Also adds to `pci` any PCI function that a partial capture shows only through its RDMA device.
std::vector<RdmaPort> read_rdma_ports(const TreePath& top, bool captured, PciFolders& pci);

}  // namespace fabricgate::node
