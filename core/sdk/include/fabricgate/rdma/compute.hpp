// Decides which of a node's ports are compute NICs. The ports of all fabrics are compared together, so that a storage
// network is not mistaken for the GPU fabric. A port is left out because of its role, never because it is broken.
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

// Leaves out a multi-plane card's internal ports. A disabled port still counts as a link if it is up on another card of
// the same model, or if its device has no external port.
inline void leave_out_internal_ports(const DetectRequest& request, std::vector<Port>& ports) {
  std::set<std::string> up(request.links_up_on_peers.begin(), request.links_up_on_peers.end());
  std::set<std::string> with_external_port;
  for (const Port& port : ports) {
    if (Link{&port}.is_up()) up.insert(Link{&port}.position());
    if (!can_never_come_up(port)) with_external_port.insert(port.name());
  }
  leave_out(ports, "it is disabled and has no interface, so it is an internal port", [&](const Port& port) {
    return can_never_come_up(port) && with_external_port.contains(port.name()) && !up.contains(Link{&port}.position());
  });
}

// Whether the port is the bridge that manages the NVSwitches. Such a bridge is marked in its PCI vital product data
// (VPD), which only root can read. Without the VPD, use the link width: a real ConnectX-7 adapter is wider than x4.
inline bool manages_switches(const NodeFacts& node, const Port& port) {
  if (port.physical == nullptr || port.fabric != Fabric::infiniband) return false;
  const bool narrow = port.model == connectx7 && port.physical->max_link_width.value_or(16) <= 4;
  return port.physical->manages_switches || (narrow && !node.gpus.empty());
}

// An Ethernet function needs no RDMA device if its card is in a bond or is the node's ordinary NIC.
inline bool is_plain_ethernet(const NodeFacts& node, const std::vector<Port>& ports, const Port& port) {
  if (port.rdma != nullptr || port.fabric != Fabric::roce) return false;
  const bool card_has_other_role = std::ranges::any_of(
      ports, [&](const Port& other) { return other.card() == port.card() && (other.bonded || other.default_route); });
  const bool only_nic = std::ranges::none_of(node.pci, [&](const PciDevice& device) {
    return pci::kind_of(device) == pci::ethernet && pci::card_of(device.address) != port.card();
  });
  return card_has_other_role || (only_nic && (!port.function->driver.empty() || port.interface != nullptr));
}

// With SR-IOV a job gets the PF or some of its VFs. It also sees the other functions, but cannot use them.
inline void leave_out_spare_functions(const NodeFacts& node, std::vector<Port>& ports) {
  const auto preference = [&](const Port& port) {
    const bool enabled = port.rdma != nullptr && port.rdma->physical_state != "Disabled";
    return std::tuple(!fault_of(node, port), !port.planes.empty(), enabled, port.rdma != nullptr, !port.is_virtual());
  };
  for (Port& port : ports) {
    if (!port.left_out.empty()) continue;
    const Port* best = &port;
    for (const Port& other : ports) {
      if (other.left_out.empty() && other.cable() == port.cable() && preference(other) > preference(*best))
        best = &other;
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

// The GPUs that have none of these ports on their PCIe switch.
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

// Copies the role (bond or default route) of a card's working ports to its down ports. Otherwise, once the working
// ports were left out, a down port would remain and be mistaken for a compute NIC.
inline void copy_card_role_to_down_ports(const DetectRequest& request, std::vector<Port>& ports) {
  for (Port& port : ports) {
    if (!port.is_down() || has(request.links_up_on_peers, Link{&port}.position())) continue;
    const auto live =
        kept_where(ports, [&](const Port& other) { return other.card() == port.card() && Link{&other}.is_up(); });
    if (live.empty()) continue;
    port.default_route = port.default_route || std::ranges::all_of(live, &Port::default_route);
    port.bonded = port.bonded || std::ranges::all_of(live, &Port::bonded);
  }
}

// Leaves out bonds and default-route ports, unless that would leave no port. If every port is a bond or carries the
// default route, the faster of those two groups is kept.
inline void leave_out_bonds_and_default_route(const NodeFacts& node, std::vector<Port>& ports) {
  const std::string bond_reason = "it is a bond, probably for storage or management";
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
  // Leave out distant NICs of other fabrics, so that storage is not mistaken for the GPU fabric when a GPU loses its
  // NIC.
  leave_out(ports, "it is not on a GPU's PCIe switch, and the NICs there belong to another fabric",
            [&](const Port& port) {
              return served < node.gpus.size() && !port.data_direct && port.function != nullptr &&
                     !port.function->upstream.empty() && std::ranges::count(near, port.fabric, &Port::fabric) == 0;
            });
  // Leave out distant cards of the same fabric too, so that a storage card is not counted in place of a lost NIC.
  if (2 * served <= node.gpus.size()) return;
  const std::string who = served < node.gpus.size() ? "most GPUs have" : "each GPU has";
  leave_out(ports, "it is not on a GPU's PCIe switch, and " + who + " a nearer NIC", [&](const Port& port) {
    const bool placed = port.function != nullptr && !port.function->upstream.empty();
    return placed && !port.data_direct && !beside_a_gpu(node, port);
  });
}

// Within a fabric, the model with the most total bandwidth is the compute model. In a tie, both are kept.
inline void leave_out_other_models(std::vector<Port>& ports) {
  const std::vector<Port> kept = kept_where(ports, [](const Port&) { return true; });
  const auto weight = [&](const Port& port) {
    return line_rate(kept_where(kept, [&](const Port& other) { return same_model(port, other); })).estimate_gbps;
  };
  std::map<Fabric, double> heaviest;
  for (const Port& port : kept) heaviest[port.fabric] = std::max(heaviest[port.fabric], weight(port));
  leave_out(ports, "it is a different model from the compute NICs",
            [&](const Port& port) { return weight(port) < heaviest[port.fabric]; });
}

inline std::size_t count_cards(const std::vector<Port>& ports) {
  std::set<std::string> cards;
  for (const Port& port : ports) cards.insert(port.card());
  return cards.size();
}

// Storage cards may be the same model as the compute cards, and just as near to the GPUs. Only the site's NCCL_IB_HCA
// tells them apart. Trust that list if its NICs add up to the expected rate, or if it names one card per GPU and the
// node has fewer than two cards per GPU.
inline void leave_out_surplus_cards(const DetectRequest& request, std::vector<Port>& ports) {
  const NodeFacts& node = request.node;
  const std::string list = value_of(site_env(node), "NCCL_IB_HCA");
  const auto all = kept_where(ports, [](const Port&) { return true; });
  const auto listed =
      kept_where(all, [&](const Port& port) { return nccl_list_selects(list, port.name(), port.number()); });
  const bool one_each = count_cards(listed) == node.gpus.size() && count_cards(all) < 2 * node.gpus.size();
  const bool meets_rate = request.expected_gbps && line_rate(listed).gbps >= request.expected_gbps;
  if ((!one_each && !meets_rate) || gpus_without(node, listed) != gpus_without(node, all)) return;
  leave_out(ports, "the site's NCCL_IB_HCA leaves it out, and the other NICs are enough",
            [&](const Port& port) { return std::ranges::count(listed, port.card(), &Port::card) == 0; });
}

// A container sees a NIC that it was not given as having no RDMA device, no device node, or no interface.
inline bool is_withheld(const Port& port) {
  if (port.rdma == nullptr) return !port.function->driver.empty() && port.interface == nullptr;
  if (port.rdma->device_node == DeviceNode::missing || port.rdma->device_node == DeviceNode::denied) return true;
  return port.fabric == Fabric::roce && port.rdma->gids && port.rdma->gids->empty() && port.interface == nullptr;
}

inline constexpr const char* withheld_reason = "this job has only part of the node, and was not given this NIC";

// A job that has only some of the node's GPUs needs only the same fraction of the NICs. If the job has fewer NICs than
// that, the withheld NICs beside its GPUs stay in the list, so that they are reported as faults.
inline void leave_out_rest_of_node(const NodeFacts& node, Fabric fabric, std::vector<Port>& ports) {
  if (gpus_in_job(node) >= node.gpus.size()) return;
  const auto all = kept_where(ports, [&](const Port& port) { return port.fabric == fabric; });
  const auto given = kept_where(all, [](const Port& port) { return !is_withheld(port); });
  if (given.empty()) return;
  const std::size_t cards = count_cards(given);
  const auto share = cards * node.gpus.size() <=> count_cards(all) * gpus_in_job(node);
  // An even fraction, such as 4 cards of 8, may be deliberate. 7 of 8 means that one is missing.
  const bool has_its_share = std::is_eq(share) || (std::is_gt(share) && count_cards(all) % cards == 0);
  const auto serves_the_job = [&](const Port& port) {
    return !beside_a_gpu(node, port) || std::ranges::any_of(node.gpus, [&](const std::string& gpu) {
      return beside_gpu(node, port, gpu) && !is_hidden_gpu(node, gpu);
    });
  };
  leave_out(ports, withheld_reason, [&](const Port& port) {
    return port.fabric == fabric && is_withheld(port) && (has_its_share || !serves_the_job(port));
  });
}

// If the job was given only some of the NICs, how many GPUs those NICs serve.
inline std::optional<int> gpus_served(const NodeFacts& node, const std::vector<Port>& ports,
                                      const std::vector<Port>& compute) {
  std::vector<Port> whole = compute;
  std::ranges::copy_if(ports, std::back_inserter(whole),
                       [](const Port& port) { return port.left_out == withheld_reason; });
  if (whole.size() == compute.size()) return std::nullopt;
  return static_cast<int>(std::max(gpus_in_job(node), node.gpus.size() * count_cards(compute) / count_cards(whole)));
}

}  // namespace detail

// All the node's ports, with `left_out` set on those that are not compute NICs. If none of the user's NIC names matches
// a port, the names are ignored here, so that a typo does not change the node's fabric.
inline std::vector<Port> classify_ports(const DetectRequest& request, Fabric asking) {
  using namespace detail;
  const NodeFacts& node = request.node;
  std::vector<Port> ports = all_ports(node);
  find_planes(node, ports);
  leave_out(ports, "it is a management device of its card",
            [&](const Port& port) { return is_management_device(ports, port); });
  leave_out_internal_ports(request, ports);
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
  copy_card_role_to_down_ports(request, ports);
  leave_out_bonds_and_default_route(node, ports);
  leave_out_far_cards(node, ports);
  leave_out_other_models(ports);
  leave_out_surplus_cards(request, ports);
  leave_out_rest_of_node(node, asking, ports);

  if (request.requested && kept_where(ports, [&](const Port& port) { return port.fabric == asking; }).empty()) {
    for (Port& port : ports) {
      if (port.software() && port.fabric == asking) port.left_out.clear();
    }
  }
  return ports;
}

}  // namespace fabricgate::rdma
