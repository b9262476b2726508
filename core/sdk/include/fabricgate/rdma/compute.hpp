// Which of a node's ports are its compute NICs. Every fabric's ports are weighed together, so that the storage
// network is not taken for the fabric. A port is left out only for what it is, never for being broken.
#pragma once

#include "fabricgate/rdma/health.hpp"
#include "fabricgate/rdma/rate.hpp"

namespace fabricgate::rdma {

// Whether the user's NAME or NAME:PORT means this port.
inline bool is_named(const Port& port, std::string_view name) {
  const std::string wanted = lower(trim(name));
  return wanted == lower(port.name()) || wanted == lower(port.name()) + ":" + std::to_string(port.number());
}

namespace detail {

template <class Test>
std::vector<Port> kept_where(const std::vector<Port>& ports, Test test) {
  std::vector<Port> kept;
  for (const Port& port : ports) {
    if (port.left_out.empty() && test(port)) kept.push_back(port);
  }
  return kept;
}

template <class Test>
void leave_out(std::vector<Port>& ports, const std::string& reason, Test test) {
  for (Port& port : ports) {
    if (port.left_out.empty() && test(port)) port.left_out = reason;
  }
}

// The mark in its product data is for root's eyes only; but no ConnectX-7 adapter has so narrow a link.
inline bool manages_switches(const NodeFacts& node, const Port& port) {
  if (port.physical == nullptr || port.fabric != Fabric::infiniband) return false;
  const bool narrow = port.model == connectx7 && port.physical->max_link_width.value_or(16) <= 4;
  return port.physical->manages_switches || (narrow && !node.gpus.empty());
}

// An Ethernet function needs no RDMA device if its card is in a bond or is the node's ordinary NIC.
inline bool is_plain_ethernet(const NodeFacts& node, const std::vector<Port>& ports, const Port& port) {
  if (port.rdma != nullptr || port.fabric != Fabric::roce) return false;
  const bool card_has_other_work = std::ranges::any_of(
      ports, [&](const Port& other) { return other.card() == port.card() && (other.bonded || other.default_route); });
  const bool only_nic = std::ranges::none_of(node.pci, [&](const PciDevice& device) {
    return pci::kind_of(device) == pci::ethernet && pci::card_of(device.address) != port.card();
  });
  return card_has_other_work || (only_nic && (!port.function->driver.empty() || port.interface != nullptr));
}

// With SR-IOV a job gets the physical function or some of its VFs, and sees the rest without being able to use them.
inline void leave_out_spare_functions(const NodeFacts& node, std::vector<Port>& ports) {
  const auto standing = [&](const Port& port) {
    return (fault_of(node, port) ? 0 : 4) + (port.rdma != nullptr ? 2 : 0) + (port.is_virtual() ? 0 : 1);
  };
  for (Port& port : ports) {
    if (!port.left_out.empty()) continue;
    const Port* best = &port;
    for (const Port& other : ports) {
      if (other.left_out.empty() && other.cable() == port.cable() && standing(other) > standing(*best)) best = &other;
    }
    if (best != &port) port.left_out = "it shares its physical port with " + best->label();
  }
}

inline bool beside_gpu(const NodeFacts& node, const Port& port, const std::string& gpu) {
  const PciDevice* device = pci::find(node, gpu);
  return device != nullptr && port.function != nullptr && pci::share_a_switch(*device, *port.function);
}

inline bool beside_a_gpu(const NodeFacts& node, const Port& port) {
  return std::ranges::any_of(node.gpus, [&](const std::string& gpu) { return beside_gpu(node, port, gpu); });
}

// The GPUs that share a PCIe switch with none of the ports.
inline std::vector<std::string> gpus_without(const NodeFacts& node, const std::vector<Port>& ports) {
  std::vector<std::string> gpus = node.gpus;
  std::erase_if(gpus, [&](const std::string& gpu) {
    return std::ranges::any_of(ports, [&](const Port& port) { return beside_gpu(node, port, gpu); });
  });
  return gpus;
}

inline bool each_gpu_has_one(const NodeFacts& node, const std::vector<Port>& ports) {
  return !node.gpus.empty() && gpus_without(node, ports).empty();
}

// Neither rule takes a node's last ports: if all are bonds or carry the default route, the faster are its fabric.
inline void leave_out_bonds_and_default_route(const NodeFacts& node, std::vector<Port>& ports) {
  const std::string bond_reason = "it is a bond, as for storage or management";
  const auto routed = kept_where(ports, [](const Port& port) { return port.default_route; });
  const auto others = kept_where(ports, [](const Port& port) { return !port.default_route; });
  if (std::ranges::all_of(others, &Port::bonded) && line_rate(routed).estimate_gbps > line_rate(others).estimate_gbps) {
    leave_out(ports, bond_reason, [](const Port& port) { return !port.default_route; });
    return;
  }
  leave_out(ports, "it is a bond that carries the default route",
            [](const Port& port) { return port.bonded && port.default_route; });
  leave_out(ports, "it carries the default route", [](const Port& port) { return port.default_route; });

  const auto bonds = kept_where(ports, [](const Port& port) { return port.bonded; });
  const auto single = kept_where(ports, [](const Port& port) { return !port.bonded; });
  // Some sites bond the two ports of every rail.
  const bool rails_are_bonds = bonds.size() > 1 && each_gpu_has_one(node, bonds) &&
                               std::ranges::none_of(single, [&](const Port& port) { return beside_a_gpu(node, port); });
  if (single.empty() || rails_are_bonds) return;
  leave_out(ports, bond_reason, [](const Port& port) { return port.bonded; });
}

inline void leave_out_far_cards(const NodeFacts& node, std::vector<Port>& ports) {
  const auto near = kept_where(ports, [&](const Port& port) { return beside_a_gpu(node, port); });
  const std::size_t served = node.gpus.size() - gpus_without(node, near).size();
  if (served == 0 || 2 * served < node.gpus.size()) return;
  // One lost NIC must not make the storage network the fabric.
  leave_out(ports, "it is off the GPUs' PCIe switches, whose NICs are of another fabric", [&](const Port& port) {
    return served < node.gpus.size() && !port.data_direct && port.function != nullptr &&
           !port.function->upstream.empty() && std::ranges::count(near, port.fabric, &Port::fabric) == 0;
  });
  if (served < node.gpus.size()) return;
  leave_out(ports, "it is off the GPUs' PCIe switches, and each GPU has a nearer NIC", [&](const Port& port) {
    const bool placed = port.function != nullptr && !port.function->upstream.empty();
    return placed && !port.data_direct && !beside_a_gpu(node, port);
  });
}

// Within a fabric, the model with the most bandwidth is the compute model. A tie shows nothing, so both stay.
inline void leave_out_other_models(std::vector<Port>& ports) {
  const std::vector<Port> kept = kept_where(ports, [](const Port&) { return true; });
  const auto weight = [&](const Port& port) {
    return line_rate(kept_where(kept, [&](const Port& other) { return same_model(port, other); })).estimate_gbps;
  };
  std::map<Fabric, double> heaviest;
  for (const Port& port : kept) heaviest[port.fabric] = std::max(heaviest[port.fabric], weight(port));
  leave_out(ports, "it is another model than the compute NICs",
            [&](const Port& port) { return weight(port) < heaviest[port.fabric]; });
}

}  // namespace detail

// All the node's ports, with a reason on each that is no compute NIC. If no name in the request fits a port, the
// choice is made as if there were none, so that a mistyped name does not change the node's fabric.
inline std::vector<Port> classify_ports(const DetectRequest& request, Fabric asking) {
  using namespace detail;
  const NodeFacts& node = request.node;
  std::vector<Port> ports = all_ports(node);
  const auto named = [&](const Port& port) {
    return std::ranges::any_of(request.nics, [&](const std::string& name) { return is_named(port, name); });
  };
  if (std::ranges::any_of(ports, named)) {
    leave_out(ports, "it is not among the NICs that were named", [&](const Port& port) { return !named(port); });
    return ports;
  }

  leave_out(ports, "it runs iWARP", [](const Port& port) { return port.fabric == Fabric::iwarp; });
  leave_out(ports, "its link layer is unknown", [](const Port& port) { return port.fabric == Fabric::unknown; });
  leave_out(ports, "it is Soft-RoCE, which is used only when asked for",
            [](const Port& port) { return port.software(); });
  leave_out(ports, "it manages the NVSwitches", [&](const Port& port) { return manages_switches(node, port); });
  leave_out(ports, "it serves as a plain Ethernet NIC, with no RDMA device",
            [&](const Port& port) { return is_plain_ethernet(node, ports, port); });
  leave_out_spare_functions(node, ports);
  leave_out_bonds_and_default_route(node, ports);
  leave_out_far_cards(node, ports);
  leave_out_other_models(ports);

  if (request.requested && kept_where(ports, [&](const Port& port) { return port.fabric == asking; }).empty()) {
    for (Port& port : ports) {
      if (port.software() && port.fabric == asking) port.left_out.clear();
    }
  }
  return ports;
}

}  // namespace fabricgate::rdma
