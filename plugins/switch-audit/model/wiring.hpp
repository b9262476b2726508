// The cables as one graph, with each device's tier.
#pragma once

#include "model.hpp"

namespace roce {

struct Link {
  End lower;  // the end in the lower tier
  End upper;
  const Cable* cable = nullptr;    // the best evidence of it: LLDP, else the plan, else the configuration
  const Cable* planned = nullptr;  // the plan's row for it, if any
};

struct Wiring {
  std::vector<Link> links;           // each once
  std::map<std::string, int> tiers;  // 0 a server, 1 a leaf, 2 a spine, 3 a super-spine; absent if it cannot be told
  std::map<End, std::size_t> link_at;

  const End* peer_of(const End& end) const {
    const auto found = link_at.find(end);
    if (found == link_at.end()) return nullptr;
    const Link& link = links[found->second];
    return link.lower == end ? &link.upper : &link.lower;
  }
};

// Also makes the names in the fabric's cables those of its switches and their ports, whatever their case, domain or
// alias, and adds a cable for each /31 that joins two switches' ports where no other cable speaks of either.
Wiring link_up(Fabric& fabric);

}  // namespace roce
