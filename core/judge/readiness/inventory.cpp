#include "judge/readiness/inventory.hpp"

#include <set>

#include <fmt/format.h>

#include "fabricgate/interfaces.hpp"
#include "fabricgate/pci.hpp"
#include "judge/readiness/checks.hpp"

namespace fabricgate::judge {
namespace {

// The card's own function. A virtual function has neither a link nor a serial number.
const PciDevice* card_function(const NodeFacts& node, const Nic& nic, const NetInterface* interface) {
  const PciDevice* function = pci::find(node, nic.pci);
  if (function == nullptr && interface != nullptr) function = pci::find(node, interface->pci);
  const PciDevice* physical = function != nullptr ? pci::find(node, function->physical_function) : nullptr;
  return physical != nullptr ? physical : function;
}

// A bond or a VLAN has no cable of its own, so it gets the switch ports of the interfaces that it is built on.
std::string switch_ports_of(const NodeFacts& node, const NetInterface& interface) {
  std::vector<const NetInterface*> stack{&interface};
  std::set<std::string> ports;
  for (std::size_t index = 0; index < stack.size(); ++index) {
    if (!stack[index]->switch_port.empty()) ports.insert(stack[index]->switch_port);
    for (const std::string& name : stack[index]->lower) {
      const NetInterface* below = find_interface(node, name);
      if (below != nullptr && !has(stack, below)) stack.push_back(below);
    }
  }
  return join(ports, " and ");
}

void add_rdma_port(const RdmaPort& port, NicInventory& listed) {
  if (port.nic_model || !port.model.empty()) listed.model = port.nic_model ? port.nic_model->name : port.model;
  listed.firmware = port.firmware;
  // A port that is down still shows a rate, and so does a software port. Neither means anything.
  if (!port.software) listed.rate_gbps = port.state == "DOWN" ? std::nullopt : port.rate_gbps;
  if (!port.guid.empty()) listed.guid = port.guid;
  if (!port.switch_port.empty()) listed.switch_port = port.switch_port;
}

NicInventory inventory_of_nic(const NodeFacts& node, const Nic& nic, const std::vector<NicSettings>& settings) {
  NicInventory listed{.name = nic.name, .port = nic.port, .pci = nic.pci, .usable = nic.usable};
  const NetInterface* interface = find_interface(node, nic.interface);
  if (const PciDevice* card = card_function(node, nic, interface)) {
    listed.model = card->nic_model ? card->nic_model->name : card->driver;
    listed.serial = card->serial;
    if (card->link_gts && card->link_width)
      listed.pcie = fmt::format("{} x{}", doctor::pcie_generation(*card->link_gts), *card->link_width);
  }
  if (interface != nullptr) {
    if (interface->loopback) listed.model = "loopback";
    if (interface->up) listed.rate_gbps = interface->rate_gbps;
    listed.guid = interface->mac;
    listed.switch_port = switch_ports_of(node, *interface);
  }
  if (const RdmaPort* port = doctor::rdma_port_of(node, nic)) add_rdma_port(*port, listed);
  for (const NicSettings& own : settings) {
    if (own.device == nic.name && own.interface == nic.interface) listed.settings = own.settings;
  }
  if (const auto mtu = doctor::mtu_of(node, nic)) listed.settings.try_emplace("mtu", std::to_string(*mtu));
  return listed;
}

// The model of a GPU that CUDA did not name: from the driver's file in a captured tree, or else its PCI ids.
std::string gpu_model_without_cuda(const NodeFacts& node, const std::string& address) {
  const auto file = node.files.find("/proc/driver/nvidia/gpus/" + address + "/information");
  const std::string_view key = "Model:";
  for (const std::string& line : split(file == node.files.end() ? "" : file->second.content, "\n")) {
    if (line.starts_with(key) && !line.ends_with("Unknown")) return std::string(trim(line.substr(key.size())));
  }
  const PciDevice* gpu = pci::find(node, address);
  return gpu == nullptr ? "" : fmt::format("{} {:04x}:{:04x}", NodeInventory::unnamed_gpu, gpu->vendor, gpu->device);
}

void add_gpus(const NodeFacts& node, NodeInventory& inventory) {
  const std::vector<CudaDevice> offered = node.cuda ? node.cuda->devices : std::vector<CudaDevice>();
  inventory.gpus = static_cast<int>(offered.empty() ? node.gpus.size() : offered.size());
  std::set<std::string> models;
  for (const CudaDevice& gpu : offered) models.insert(gpu.name);
  models.erase("");
  if (models.empty()) {
    for (const std::string& address : node.gpus) models.insert(gpu_model_without_cuda(node, address));
    models.erase("");
  }
  inventory.gpu_model = join(models, " and ");
}

}  // namespace

NodeInventory inventory_of(const NodeFacts& node, const std::vector<Nic>& nics,
                           const std::vector<NicSettings>& settings) {
  NodeInventory inventory{.name = node.host, .product = node.product, .serial = node.serial, .versions = node.versions};
  add_gpus(node, inventory);
  if (node.nccl && !node.nccl->version.empty()) inventory.versions["NCCL"] = node.nccl->version;
  for (const Nic& nic : nics) inventory.nics.push_back(inventory_of_nic(node, nic, settings));
  return inventory;
}

}  // namespace fabricgate::judge
