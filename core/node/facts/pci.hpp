#pragma once

#include "base/tree.hpp"
#include "fabricgate/facts.hpp"

namespace fabricgate {

using PciFolders = std::map<std::string, Place>;  // by address

PciFolders find_pci_folders(const Place& top, bool captured);
PciDevice read_pci_device(const std::string& address, const Place& folder);

// The address of the PCI function that this device folder is, or lies under. Empty if there is none.
std::string pci_address_of(const Place& folder);

std::vector<std::string> find_gpus(const Place& top, const std::vector<PciDevice>& devices);

}  // namespace fabricgate
