// Distinguishes a failed link from one that was never cabled. Many sites leave a card's second port uncabled.
#pragma once

#include "fabricgate/rdma/compute.hpp"

namespace fabricgate::rdma::detail {

inline std::vector<std::string> positions_up(const std::vector<Port>& ports) {
  std::set<std::string> positions;
  for (const Link& link : links_of(ports)) {
    if (link.is_up()) positions.insert(link.position());
  }
  return {positions.begin(), positions.end()};
}

// Whether the user named this exact port. A device name without :PORT counts only if the device has a single port.
inline bool is_named_exactly(const DetectRequest& request, const Port& port) {
  const bool only_port = std::ranges::count(request.node.ports, port.name(), &RdmaPort::device) == 1;
  return std::ranges::any_of(request.nics, [&](const std::string& name) {
    return is_named(port, name) && (only_port || contains(name, ":"));
  });
}

// A down link is assumed to be uncabled if its card has another link that is up, and it is down on every card of the
// model. Such links are removed from `compute`, unless the node needs them to reach its expected rate.
inline void leave_out_uncabled(const DetectRequest& request, std::vector<Port>& compute, Detection& detection) {
  const std::vector<std::string> up_here = positions_up(compute);
  const std::vector<Link> links = links_of(compute);
  const auto is_uncabled = [&](const Link& link) {
    const auto is_live_sibling = [&](const Link& other) {
      return other.is_up() && other.port->card() == link.port->card();
    };
    const bool down =
        link.plane != nullptr ? !link.is_up() : link.port->is_down() && !is_named_exactly(request, *link.port);
    return down && std::ranges::any_of(links, is_live_sibling) && !has(up_here, link.position()) &&
           !has(request.links_up_on_peers, link.position());
  };
  std::vector<Port> cabled;
  std::vector<std::string> uncabled;
  for (const Port& port : compute) {
    if (port.planes.empty() && is_uncabled({&port})) {
      uncabled.push_back(port.label());
      continue;
    }
    std::erase_if(cabled.emplace_back(port).planes, [&](const Plane& plane) {
      if (!is_uncabled({&port, &plane})) return false;
      if (!has(uncabled, plane.interface->name)) uncabled.push_back(plane.interface->name);
      return true;
    });
  }
  if (uncabled.empty() || line_rate(cabled).estimate_gbps < request.expected_gbps) return;
  for (const std::string& name : uncabled)
    detection.left_out.push_back({name, "it is down on every card of this model"});
  detection.findings.push_back(node_finding(
      request.node, "", "port.uncabled",
      join(uncabled) + (uncabled.size() == 1 ? " is" : " are") +
          " down. The same port is down on every card of this model, so it is assumed to have no cable and is left out "
          "of the line rate",
      "If there should be a cable, check it and the switch port, and state the node's rate in the recipe's `expect`.",
      Severity::warning));
  compute = std::move(cabled);
}

}  // namespace fabricgate::rdma::detail
