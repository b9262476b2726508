// What a node is made of, as `doctor`, `accept` and a baseline record it. The field names are public JSON: never rename
// or remove one. A text that could not be read is empty.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "fabricgate/fields.hpp"

namespace fabricgate::inline model {

// One port of a compute NIC.
struct NicInventory {
  std::string name;
  int port = 1;
  std::string pci;
  std::string model;
  std::string firmware;
  bool usable = true;
  std::optional<double> rate_gbps;
  std::string pcie;  // what the card's link trained to, as in "Gen5 x16"
  std::string serial;
  std::string guid;                             // or the MAC address, for a NIC with no RDMA device
  std::string switch_port;                      // the other end of the cable, as in "leaf1 Ethernet12"
  std::map<std::string, std::string> settings;  // such as the MTU and PFC
  FABRICGATE_FIELDS(name, port, pci, model, firmware, usable, rate_gbps, pcie, serial, guid, switch_port, settings)
};

struct NodeInventory {
  // Starts a `gpu_model` that only the PCI ids gave, because the driver did not name it.
  static constexpr std::string_view unnamed_gpu = "PCI device";

  std::string name;
  std::string product;
  std::string serial;
  int gpus = 0;
  std::string gpu_model;
  std::map<std::string, std::string> versions;  // of the kernel, the drivers and NCCL
  std::vector<NicInventory> nics;
  FABRICGATE_FIELDS(name, product, serial, gpus, gpu_model, versions, nics)
};

}  // namespace fabricgate::inline model
