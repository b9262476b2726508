#include "wiring.hpp"

namespace switch_audit {
namespace {

void add_cables_by_address(Fabric& fabric) {
  std::map<std::uint32_t, std::vector<std::pair<std::uint32_t, End>>> subnets;
  for (const auto& [name, config] : fabric.switches) {
    for (const auto& [key, port] : config.ports) {
      for (const Address& address : port.addresses) {
        if (address.length == 31) subnets[address.ip / 2].emplace_back(address.ip, End{name, key});
      }
    }
  }
  if (subnets.empty()) return;
  std::set<End> cabled;
  for (const Cable& cable : fabric.cables) cabled.insert({cable.one, cable.other});
  for (const auto& [subnet, ends] : subnets) {
    if (ends.size() != 2 || ends[0].first == ends[1].first) continue;
    const End& one = ends[0].second;
    const End& other = ends[1].second;
    if (one.device == other.device || cabled.contains(one) || cabled.contains(other)) continue;
    fabric.cables.push_back({.one = one, .other = other, .source = Source::configuration});
  }
}

// Cables are added in order of their source, the most reliable first. A port holds one cable, so a later cable that
// conflicts with an earlier one is dropped.
void add_link(Wiring& wiring, const Cable& cable) {
  const Cable* planned = cable.source == Source::plan ? &cable : nullptr;
  if (const End* peer = wiring.peer_of(cable.one)) {
    Link& link = wiring.links[wiring.link_at.at(cable.one)];
    if (*peer == cable.other && link.planned == nullptr) link.planned = planned;
    return;
  }
  if (cable.one == cable.other || wiring.link_at.contains(cable.other)) return;
  wiring.link_at.insert({{cable.one, wiring.links.size()}, {cable.other, wiring.links.size()}});
  wiring.links.push_back({cable.one, cable.other, &cable, planned});
}

}  // namespace

Wiring build_wiring(Fabric& fabric) {
  unify_names(fabric);
  add_cables_by_address(fabric);
  Wiring wiring;
  for (const Source source : {Source::lldp, Source::plan, Source::configuration}) {
    for (const Cable& cable : fabric.cables) {
      if (cable.source == source) add_link(wiring, cable);
    }
  }
  wiring.tiers = find_tiers(fabric, wiring.links);
  for (Link& link : wiring.links) {
    const int upper = tier_in(wiring, link.upper.device);
    const int lower = tier_in(wiring, link.lower.device);
    if (upper >= 0 && (lower < 0 || lower > upper)) std::swap(link.lower, link.upper);
  }
  return wiring;
}

}  // namespace switch_audit
