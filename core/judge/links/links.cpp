#include "judge/links/links.hpp"

#include "fabricgate/interfaces.hpp"
#include "fabricgate/node_finding.hpp"
#include "fabricgate/pci.hpp"
#include "judge/links/mlxlink.hpp"
#include "judge/readiness/checks.hpp"

namespace fabricgate::judge {
namespace {

void add_counters(const LinkFacts& facts, const std::string& device, int port, Link& link) {
  for (const PortCounters& read : facts.counters) {
    if (read.device == device && read.port == port) link.counters.insert(read.values.begin(), read.values.end());
  }
}

void add_card(const NodeFacts& node, const std::string& address, const LinkFacts& facts, Link& link) {
  const PciDevice* function = pci::find(node, address);
  if (function == nullptr) return;
  if (const PciDevice* physical = pci::find(node, function->physical_function)) function = physical;
  link.model = std::to_string(function->vendor) + ":" + std::to_string(function->device);
  link.status.pci = function->address;
  if (function->link_width > 0) link.status.pcie_width = function->link_width;
  // mlxlink is asked only about a function's first port.
  const auto cable = std::ranges::find(facts.cables, function->address, &CableOutput::pci);
  if (cable != facts.cables.end() && link.status.port <= 1) link.status.cable = read_mlxlink(cable->output);
}

Link link_of_port(const NodeFacts& node, const RdmaPort& port, const LinkFacts& facts) {
  // As in detection, a state that could not be read is no fault.
  const bool up = port.state == "ACTIVE" || port.state.empty();
  Link link{.status = {.name = port.device, .port = port.port, .interface = port.interface, .up = up}};
  if (up && !port.software) link.status.rate_gbps = port.rate_gbps;
  add_counters(facts, port.device, port.port, link);
  // An IPoIB interface loses its carrier when it is reconfigured, which says nothing about the cable.
  if (port.link_layer != "InfiniBand") add_counters(facts, port.interface, 0, link);
  add_card(node, port.pci, facts, link);
  link.model += "/" + port.link_layer;
  return link;
}

Link link_of_interface(const NodeFacts& node, const NetInterface& interface, const LinkFacts& facts) {
  Link link{.status = {.name = interface.name, .port = 0, .interface = interface.name, .up = interface.up}};
  if (interface.up) link.status.rate_gbps = interface.rate_gbps;
  add_counters(facts, interface.name, 0, link);
  // An RDMA port on this interface shares its cable, and may count flaps that the interface's driver does not.
  const auto port = std::ranges::find(node.ports, interface.name, &RdmaPort::interface);
  if (port != node.ports.end()) add_counters(facts, port->device, port->port, link);
  add_card(node, interface.pci, facts, link);
  return link;
}

// A bond or a virtual function stays up while any cable under it does, so those cables' interfaces are watched too.
std::vector<const NetInterface*> members_of(const NodeFacts& node, const Nic& nic) {
  std::vector<const NetInterface*> stack;
  if (const NetInterface* own = find_interface(node, nic.interface)) stack.push_back(own);
  std::vector<const NetInterface*> members;
  for (std::size_t index = 0; index < stack.size(); ++index) {
    for (const std::string& name : stack[index]->lower) {
      const NetInterface* below = find_interface(node, name);
      if (below == nullptr || has(stack, below)) continue;
      if (stack[index]->bond) members.push_back(below);
      stack.push_back(below);
    }
  }
  const PciDevice* function = pci::find(node, nic.pci);
  if (function == nullptr || function->physical_function.empty() || nic.link_layer == "IB") return members;
  for (const NetInterface& interface : node.interfaces) {
    const PciDevice* other = pci::find(node, interface.pci);
    if (other == nullptr || !other->physical_function.empty() || interface.default_route) continue;
    const bool is_plane = pci::card_of(other->address) == pci::card_of(function->physical_function) &&
                          std::ranges::count(node.ports, other->address, &RdmaPort::pci) == 0;
    if (is_plane) members.push_back(&interface);
  }
  return members;
}

}  // namespace

std::optional<Link> find_link(const NodeFacts& node, const std::string& name, int port, const std::string& nic,
                              const LinkFacts& facts) {
  std::optional<Link> link;
  if (const RdmaPort* rdma = doctor::rdma_port_of(node, {.name = name, .port = port})) {
    link = link_of_port(node, *rdma, facts);
  } else if (const NetInterface* interface = find_interface(node, name); interface != nullptr && !interface->loopback) {
    link = link_of_interface(node, *interface, facts);
  }
  if (link) link->status.nic = nic;
  return link;
}

std::vector<Link> list_links(const NodeFacts& node, const std::vector<Nic>& nics, const LinkFacts& facts) {
  std::vector<Link> links;
  const auto add = [&](const std::string& name, int port, const Nic& nic) {
    std::optional<Link> link = find_link(node, name, port, nic.name, facts);
    const auto is_same = [&](const Link& other) { return other.status.label() == link->status.label(); };
    if (link && std::ranges::none_of(links, is_same)) links.push_back(std::move(*link));
  };
  for (const Nic& nic : nics) {
    add(nic.name, nic.port, nic);
    for (const NetInterface* member : members_of(node, nic)) add(member->name, 0, nic);
  }
  return links;
}

Finding link_finding(const NodeFacts& node, const LinkStatus& link, std::string id, Severity severity,
                     std::string message) {
  if (link.cable && !link.cable->serial.empty()) message += " (cable " + link.cable->serial + ")";
  return node_finding(node, link.nic, std::move(id), std::move(message), /*remedy=*/"", severity);
}

}  // namespace fabricgate::judge
