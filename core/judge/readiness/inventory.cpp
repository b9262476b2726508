#include "judge/readiness/inventory.hpp"

namespace fabricgate::judge {
namespace {

NicInventory inventory_of_nic(const NodeFacts& node, const Nic& nic, const std::vector<NicSettings>& settings) {
  NicInventory listed{.name = nic.name, .port = nic.port, .pci = nic.pci, .usable = nic.usable};
  const auto own = std::ranges::find(settings, nic.name, &NicSettings::device);
  if (own != settings.end()) listed.settings = own->settings;
  for (const NetInterface& interface : node.interfaces) {
    if (interface.name != nic.interface) continue;
    listed.rate_gbps = interface.rate_gbps;
    if (interface.mtu) listed.settings.try_emplace("MTU", std::to_string(*interface.mtu));
  }
  for (const RdmaPort& port : node.ports) {
    if (port.device != nic.name || port.port != nic.port) continue;
    listed.model = port.nic_model ? port.nic_model->name : port.model;
    listed.firmware = port.firmware;
    listed.rate_gbps = port.rate_gbps;
  }
  return listed;
}

}  // namespace

NodeInventory inventory_of(const NodeFacts& node, const std::vector<Nic>& nics,
                           const std::vector<NicSettings>& settings) {
  NodeInventory inventory{.name = node.host,
                          .product = node.product,
                          .serial = node.serial,
                          .gpus = static_cast<int>(node.gpus.size()),
                          .versions = node.versions};
  if (node.cuda && !node.cuda->devices.empty()) {
    inventory.gpus = static_cast<int>(node.cuda->devices.size());
    inventory.gpu_model = node.cuda->devices.front().name;
  }
  if (node.nccl && !node.nccl->version.empty()) inventory.versions["NCCL"] = node.nccl->version;
  for (const Nic& nic : nics) inventory.nics.push_back(inventory_of_nic(node, nic, settings));
  return inventory;
}

}  // namespace fabricgate::judge
