// The detection that every RDMA fabric shares. Its steps are in rdma/.
#pragma once

#include "fabricgate/rdma/uncabled.hpp"

namespace fabricgate::rdma {

// The link layer's name in Route and Carrier.
inline std::string link_layer_of(Fabric fabric) {
  return fabric == Fabric::roce ? "RoCE" : fabric == Fabric::infiniband ? "IB" : "";
}

namespace detail {

inline void add_nic(const NodeFacts& node, const Port& port, Detection& detection) {
  Nic nic{.name = port.name(),
          .port = port.number(),
          .pci = port.rdma != nullptr ? port.rdma->pci : port.function->address,
          .link_layer = link_layer_of(port.fabric)};
  if (port.rdma != nullptr) nic.interface = port.rdma->interface;
  if (port.interface != nullptr) {
    nic.interface = port.interface->name;
    if (!port.interface->addresses.empty()) nic.address = port.interface->addresses.front();
  }
  const Gid* gid = port.fabric == Fabric::roce && port.rdma != nullptr ? choose_gid(node, *port.rdma) : nullptr;
  if (gid != nullptr) {
    nic.gid_index = gid->index;
    if (!is_link_local(*gid)) nic.address = ip_address(*gid);
    if (!gid->interface.empty()) nic.interface = gid->interface;
  }

  const auto fault = fault_of(node, port);
  nic.usable = !fault && !library_fault(node);
  if (fault) {
    detection.findings.push_back(*fault);
  } else if (failed_to_train(port)) {
    detection.findings.push_back(node_finding(
        node, nic.name, "port.untrained",
        port.label() + " runs at " + gbps_text(*port.rdma->rate_gbps) + ", the rate of a link that failed to train"));
  } else if (gid != nullptr && gid->type == "RoCE v2" && is_link_local(*gid) &&
             is_link_local(*choose_gid(*port.rdma))) {
    detection.findings.push_back(node_warning(node, nic.name, "port.link-local-gid",
                                              "the only RoCE v2 GID of " + port.label() + " is link-local"));
  }
  if (port.software()) {
    detection.findings.push_back(node_warning(node, nic.name, "port.software",
                                              nic.name + " is Soft-RoCE, so its speed does not reflect RDMA hardware"));
  }
  detection.nics.push_back(std::move(nic));
}

// A VF stays up while any of its planes is up, so a failed plane shows only on the plane's own interface.
inline void check_planes(const NodeFacts& node, const std::vector<Port>& compute, Detection& detection) {
  const std::vector<Link> links = links_of(compute);
  for (const Link& link : links) {
    if (link.plane == nullptr) continue;
    const std::string plane = "plane " + link.label() + " of " + link.port->name();
    const auto rate = linked_rate(link);
    const auto best = best_rate_of_model(link, links);
    if (!link.is_up()) {
      detection.findings.push_back(node_finding(node, link.port->name(), "port.down", plane + " is down",
                                                "Check its cable, the switch port and that the interface is enabled."));
    } else if (rate && best && *rate < *best) {
      detection.findings.push_back(
          node_finding(node, link.port->name(), "port.slow",
                       plane + " runs at " + gbps_text(*rate) + ", while other planes run at " + gbps_text(*best)));
    }
  }
}

inline void check_gpus_have_nics(const DetectRequest& request, const std::vector<Port>& compute, Detection& detection) {
  const NodeFacts& node = request.node;
  std::vector<std::string>& lacking = detection.gpus_without_nic = gpus_without(node, compute);
  if (lacking.empty() || lacking.size() == node.gpus.size() || !request.nics.empty() || detection.gpus_served) return;
  detection.findings.push_back(node_warning(
      node, "", "nic.none-near",
      "no compute NIC shares a PCIe switch with GPU " + join(lacking) + ", although the other GPUs have one"));
}

inline void check_names(const DetectRequest& request, const std::vector<Port>& ports, Fabric fabric,
                        Detection& detection) {
  std::vector<std::string> known;
  for (const Port& port : ports) {
    if (port.fabric == fabric) known.push_back(port.label());
  }
  const std::string kind(name_of(fabric));
  const std::string remedy = "Correct --nics or the recipe. The node's " + kind + " ports are " + join(known) + ".";
  for (const std::string& name : request.nics) {
    const auto named = [&](const Port& port) { return is_named(port, name); };
    if (std::ranges::none_of(ports, named)) {
      detection.findings.push_back(
          node_finding(request.node, name, "nic.unknown", "the node has no RDMA port named " + name, remedy));
    } else if (std::ranges::none_of(ports, [&](const Port& port) { return named(port) && port.fabric == fabric; })) {
      detection.findings.push_back(node_finding(request.node, name, "nic.other-fabric",
                                                name + " was named, but is not one of the node's " + kind + " ports",
                                                remedy));
    }
  }
}

inline std::string why_absent(const std::vector<Port>& ports, Fabric fabric) {
  const std::string kind(name_of(fabric));
  std::map<std::string, std::vector<std::string>> names_by_reason;
  std::set<std::string_view> others;
  for (const Port& port : ports) {
    if (port.fabric == fabric) names_by_reason[port.left_out].push_back(port.label());
    others.insert(name_of(port.fabric));
  }
  if (ports.empty()) return "the node has no RDMA device";
  if (names_by_reason.empty()) return "no " + kind + " port; the node's RDMA ports are " + join(others, " and ");
  std::vector<std::string> reasons;
  reasons.reserve(names_by_reason.size());
  for (const auto& [reason, names] : names_by_reason) reasons.push_back(join(names) + ": " + reason);
  return "no " + kind + " port is a compute NIC (" + join(reasons, "; ") + "); to use one anyway, name it with --nics";
}

}  // namespace detail

// A fabric is found if the node has compute NICs of that fabric. Each unusable compute NIC is reported as an error.
inline Detection detect(const DetectRequest& request, Fabric fabric) {
  const std::vector<Port> ports = classify_ports(request, fabric);
  Detection detection;
  std::vector<Port> compute;
  for (const Port& port : ports) {
    if (port.fabric == fabric && port.left_out.empty()) {
      compute.push_back(port);
    } else if (port.left_out.empty()) {
      detection.left_out.push_back(
          {port.label(), "it belongs to another fabric: " + std::string(name_of(port.fabric))});
    } else {
      detection.left_out.push_back({port.label(), port.left_out});
    }
  }
  if (compute.empty()) {
    detection.reason = detail::why_absent(ports, fabric);
    return detection;
  }

  detection.found = true;
  detection.gpus_served = detail::gpus_served(request.node, ports, compute);
  detail::leave_out_uncabled(request, compute, detection);
  for (const Port& port : compute) detail::add_nic(request.node, port, detection);
  detail::check_planes(request.node, compute, detection);
  if (const auto fault = library_fault(request.node)) detection.findings.push_back(*fault);
  detail::check_names(request, ports, fabric, detection);
  detail::check_gpus_have_nics(request, compute, detection);
  const LineRate rate = line_rate(compute);
  detection.line_rate_gbps = rate.gbps;
  detection.line_rate_basis = rate.basis;
  detection.weight_gbps = rate.estimate_gbps;
  if (rate.gbps) detection.payload_gbps = rate.payload_gbps;
  detection.cards = detail::count_cards(compute);
  detection.links_up = detail::positions_up(compute);
  detection.reason = counted(compute.size(), std::string(name_of(fabric)) + " compute port");
  if (const auto broken = std::ranges::count(detection.nics, false, &Nic::usable); broken > 0) {
    detection.reason += ", " + std::to_string(broken) + " of them not usable";
  }
  return detection;
}

}  // namespace fabricgate::rdma
