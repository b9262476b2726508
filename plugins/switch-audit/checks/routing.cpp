#include "routing.hpp"

#include <algorithm>

namespace switch_audit {
namespace routing {

Sessions::Sessions(const Fabric& fabric) {
  for (const auto& [name, config] : fabric.switches) {
    for (const BgpNeighbor& neighbor : config.neighbors) {
      if (neighbor.ip) by_ip_[*neighbor.ip][name] = {&config, &neighbor};
      if (neighbor.range) ranges_[&config].push_back(&neighbor);
      if (!neighbor.interface.empty()) by_interface_[{name, canonical_port(neighbor.interface)}] = &neighbor;
    }
  }
}

const BgpNeighbor* Sessions::to(const SwitchConfig* config, std::uint32_t ip) const {
  if (const auto switches = by_ip_.find(ip); switches != by_ip_.end()) {
    if (const auto found = switches->second.find(config->name); found != switches->second.end())
      return found->second.second;
  }
  const auto ranges = ranges_.find(config);
  if (ranges == ranges_.end()) return nullptr;
  const auto found = std::ranges::find_if(
      ranges->second, [&](const BgpNeighbor* neighbor) { return neighbor->range && in_subnet(*neighbor->range, ip); });
  return found == ranges->second.end() ? nullptr : *found;
}

const BgpNeighbor* Sessions::on(const End& end) const {
  const auto found = by_interface_.find(end);
  return found == by_interface_.end() ? nullptr : found->second;
}

std::vector<const SwitchConfig*> Sessions::switches_with_neighbor(std::uint32_t ip) const {
  std::vector<const SwitchConfig*> configs;
  const auto switches = by_ip_.find(ip);
  if (switches == by_ip_.end()) return configs;
  configs.reserve(switches->second.size());
  for (const auto& [name, session] : switches->second) configs.push_back(session.first);
  return configs;
}

}  // namespace routing

void check_routing(const Context& context, Report& report) {
  const std::vector<const Link*> links = links_as_planned(context);
  const routing::Sessions sessions(context.fabric);
  routing::check_bgp(context, routing::check_addresses(context, links, sessions, report), sessions, report);
  routing::check_gateways(context, links, report);
}

}  // namespace switch_audit
