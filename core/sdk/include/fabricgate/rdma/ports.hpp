// Every RDMA port that a node has, or would have if its driver were loaded.
#pragma once

#include "fabricgate/interfaces.hpp"
#include "fabricgate/rdma/models.hpp"

namespace fabricgate::rdma {

enum class Fabric { infiniband, roce, efa, iwarp, unknown };
constexpr std::array<std::string_view, 5> spellings(Fabric) {
  return {"InfiniBand", "RoCE", "EFA", "iWARP", "unknown"};
}

// A physical function with no RDMA device of its own, whose cable carries part of a VF's traffic.
struct Plane {
  const PciDevice* function = nullptr;
  const NetInterface* interface = nullptr;
};

// One RDMA port, or a PCI function that could have one. A Port points into the node's facts, and must not outlive them.
struct Port {
  Fabric fabric = Fabric::unknown;
  Model model;
  const RdmaPort* rdma = nullptr;       // null for a PCI function with no RDMA device
  const PciDevice* function = nullptr;  // null when the facts do not show it
  const PciDevice* physical = nullptr;  // the physical function of a VF, if visible; else `function`
  const NetInterface* interface = nullptr;
  bool bonded = false;
  bool default_route = false;
  bool data_direct = false;         // the NIC reaches a GPU by a second PCIe path, which sysfs does not link to the NIC
  std::string left_out;             // why the port is not a compute NIC; empty for a compute NIC
  std::optional<double> slot_gbps;  // null if PCIe is not known to limit the port's rate
  std::vector<Plane> planes;        // set for a VF that spans several planes
  int unseen_planes = 0;  // the number of sibling functions that may be this VF's planes, or other pods' ports

  const std::string& name() const { return rdma != nullptr ? rdma->device : function->address; }
  int number() const { return rdma != nullptr ? rdma->port : 1; }
  std::string label() const { return number() == 1 ? name() : name() + ":" + std::to_string(number()); }
  bool software() const { return rdma != nullptr && rdma->software; }
  bool is_virtual() const { return function != physical; }
  bool is_down() const { return rdma != nullptr && rdma->state == "DOWN"; }
  // A key that is the same for all the PCI functions that share one cable.
  std::string cable() const { return (physical ? physical->address : name()) + "/" + std::to_string(number()); }
  std::string card() const { return physical ? pci::card_of(physical->address) : name(); }
};

inline bool same_model(const Port& one, const Port& other) {
  if (one.fabric != other.fabric) return false;
  if (one.model.vendor != 0 && other.model.vendor != 0) return one.model == other.model;
  if (one.rdma == nullptr || other.rdma == nullptr) return true;
  return one.rdma->model.empty() || other.rdma->model.empty() || one.rdma->model == other.rdma->model;
}

namespace detail {

inline Fabric fabric_of(const PciDevice& function) {
  const Model model = model_of(function);
  if (is_efa(model)) return Fabric::efa;
  if (pci::kind_of(function) == pci::infiniband) return Fabric::infiniband;
  return pci::kind_of(function) == pci::ethernet && does_roce(model) ? Fabric::roce : Fabric::unknown;
}

inline Fabric fabric_of(const RdmaPort& port, const PciDevice* function) {
  if (is_efa(model_of(port)) || port.driver == "efa") return Fabric::efa;
  if (port.node_type == "RNIC" || (port.software && port.device.starts_with("siw"))) return Fabric::iwarp;
  if (port.link_layer == "InfiniBand") return Fabric::infiniband;
  if (port.link_layer == "Ethernet") return Fabric::roce;
  return function != nullptr ? fabric_of(*function) : Fabric::unknown;
}

inline void place_in_node(const NodeFacts& node, Port& port) {
  port.physical = port.function;
  if (port.function != nullptr) {
    if (const PciDevice* parent = pci::find(node, port.function->physical_function)) {
      port.physical = parent;
      port.model = model_of(*parent);
    }
  }
  port.data_direct = may_be_data_direct(port.model) && std::ranges::any_of(node.pci, [](const PciDevice& device) {
                       return model_of(device) == data_direct_function;
                     });
  if (port.physical != nullptr && !port.data_direct) port.slot_gbps = pci::slot_gbps(node, *port.physical);

  if (port.rdma != nullptr) port.interface = find_interface(node, port.rdma->interface);
  if (port.interface == nullptr && port.function != nullptr && port.number() == 1) {
    const auto own = std::ranges::find(node.interfaces, port.function->address, &NetInterface::pci);
    // On a multi-plane card, the function's interface may belong to another port.
    if (own != node.interfaces.end() && std::ranges::count(node.ports, own->name, &RdmaPort::interface) == 0)
      port.interface = &*own;
  }
  if (port.interface != nullptr) {
    port.bonded = serves(node, port.interface->name, &NetInterface::bond);
    port.default_route = serves(node, port.interface->name, &NetInterface::default_route);
  }
  // The kernel itself gives this name to the one device of a hardware bond.
  if (contains(port.name(), "_bond")) port.bonded = true;
}

// A partial capture may lack a port's PCI address. The port then matches any function of its model.
inline bool has_rdma_device(const NodeFacts& node, const PciDevice& function) {
  return std::ranges::any_of(node.ports, [&](const RdmaPort& port) {
    if (!port.pci.empty() || port.software) return port.pci == function.address;
    return model_of(port).vendor == 0 || model_of(port) == model_of(function);
  });
}

}  // namespace detail

inline std::vector<Port> all_ports(const NodeFacts& node) {
  std::vector<Port> ports;
  for (const RdmaPort& port : node.ports) {
    const PciDevice* function = pci::find(node, port.pci);
    ports.push_back({detail::fabric_of(port, function), model_of(port), &port, function});
  }
  for (const PciDevice& function : node.pci) {
    const Fabric fabric = detail::fabric_of(function);
    if (fabric == Fabric::unknown || detail::has_rdma_device(node, function)) continue;
    ports.push_back({fabric, model_of(function), nullptr, &function});
  }
  for (Port& port : ports) detail::place_in_node(node, port);
  return ports;
}

}  // namespace fabricgate::rdma
