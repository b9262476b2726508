// The cables as one graph, with each device's tier.
#pragma once

#include "fabric.hpp"

namespace switch_audit {

struct Link {
  End lower;  // the end in the lower tier
  End upper;
  const Cable* cable = nullptr;    // the most reliable source: LLDP, then the plan, then the configurations
  const Cable* planned = nullptr;  // the plan's row for it, if any
};

struct Wiring {
  std::vector<Link> links;           // one for each cable, however many files show it
  std::map<std::string, int> tiers;  // 0 server, 1 leaf, 2 spine, 3 super-spine; absent if unknown
  std::map<End, std::size_t> link_at;

  const End* peer_of(const End& end) const {
    const auto found = link_at.find(end);
    if (found == link_at.end()) return nullptr;
    const Link& link = links[found->second];
    return link.lower == end ? &link.upper : &link.lower;
  }
};

inline std::string name_of(const End& end) {
  return end.device + " " + end.port;
}

// -1 if the device's tier is unknown.
inline int tier_in(const Wiring& wiring, const std::string& device) {
  const auto found = wiring.tiers.find(device);
  return found == wiring.tiers.end() ? -1 : found->second;
}

// Builds the graph from the fabric's cables. It first changes the fabric in two ways: it calls unify_names(), and it
// adds a cable for each /31 subnet that joins two switch ports with no known cable.
Wiring build_wiring(Fabric& fabric);

// Gives each device and port the same name in every cable, whatever case, domain or alias its file used. Also drops the
// cables of the management network.
void unify_names(Fabric& fabric);
std::map<std::string, int> find_tiers(const Fabric& fabric, const std::vector<Link>& links);

}  // namespace switch_audit
