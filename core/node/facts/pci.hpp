#pragma once

#include "base/tree.hpp"
#include "model/protocol/gpu_vendor.hpp"

namespace fabricgate::node {

using PciFolders = std::map<std::string, TreePath>;  // by address

PciFolders find_pci_folders(const TreePath& top, bool captured);
PciDevice read_pci_device(const std::string& address, const TreePath& folder);

// Returns the address of the PCI function that this sysfs folder belongs to. Empty if there is none.
std::string pci_address_of(const TreePath& folder);

std::vector<std::string> find_gpus(const TreePath& top, const std::vector<PciDevice>& devices,
                                   const GpuVendors& vendors);

}  // namespace fabricgate::node
