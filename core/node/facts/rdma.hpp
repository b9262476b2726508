#pragma once

#include "node/facts/pci.hpp"

namespace fabricgate {

// Adds to `pci` any function that a sparse capture shows only through its RDMA device.
std::vector<RdmaPort> read_rdma_ports(const Place& top, bool captured, PciFolders& pci);

}  // namespace fabricgate
