#include "topology.hpp"

#include "fabricgate/text.hpp"
#include "port_names.hpp"
#include "rails.hpp"

namespace switch_audit {
namespace {

using namespace fabricgate;
using SortedNames = std::vector<std::string>;
using Above = std::map<std::string, std::set<std::string>>;

SortedNames in_order(const std::set<std::string>& names) {
  SortedNames sorted(names.begin(), names.end());
  std::ranges::sort(sorted, in_natural_order);
  return sorted;
}

// Adds one entry for each set of leaves that servers share. Returns, for each leaf, the entries that include it.
Above add_leaves(const Wiring& wiring, std::vector<Switch>& topology) {
  Above entries_of;
  std::map<std::string, std::size_t> places;
  for (const ServerRails& server : find_rails(wiring)) {
    std::set<std::string> leaves(server.expected.begin(), server.expected.end());
    const bool whole = leaves.erase("") == 0 && server.numbered;
    // A server with no known leaf gets an entry of its own.
    const std::string name = leaves.empty() ? server.name + "-alone" : join(in_order(leaves), "+");
    const Leaves rails = whole && leaves.size() > 1 ? server.expected : Leaves();
    const auto [place, added] = places.try_emplace(name, topology.size());
    if (added) topology.push_back({.name = name, .rails = rails});
    Switch& entry = topology[place->second];
    entry.nodes.push_back(server.name);
    if (whole && entry.rails != rails) entry.rails.clear();
    for (const std::string& leaf : leaves) entries_of[leaf].insert(name);
  }
  return entries_of;
}

}  // namespace

std::vector<Switch> export_topology(const Wiring& wiring) {
  std::vector<Switch> topology;
  Above entries_of = add_leaves(wiring, topology);
  for (const int tier : {2, 3}) {
    Above below;
    for (const Link& link : wiring.links) {
      const auto entries = entries_of.find(link.lower.device);
      if (entries != entries_of.end() && tier_in(wiring, link.upper.device) == tier)
        below[link.upper.device].insert(entries->second.begin(), entries->second.end());
    }
    entries_of.clear();
    for (const auto& [name, switches] : below) {
      topology.push_back({.name = name, .switches = in_order(switches)});
      entries_of[name] = {name};
    }
  }
  return topology;
}

}  // namespace switch_audit
