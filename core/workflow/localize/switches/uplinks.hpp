// The uplinks of one domain, and what the pairs that crossed them showed.
#pragma once

#include <map>

#include "workflow/localize/switches/evidence.hpp"

namespace fabricgate::workflow::search {

// A leaf that has healthy nodes.
struct Site {
  std::size_t leaf = 0;
  std::vector<Node> nodes;
  std::vector<std::size_t> branches;  // those that hold it, rising, so its own is first
};

using Ends = std::pair<std::size_t, std::size_t>;  // two sites, the lower first

// The sites behind one uplink. Switches with the same sites cannot be told apart, so they are one branch.
struct Branch {
  std::vector<std::size_t> sites;
  std::vector<std::size_t> switches;  // the leaf first; none for a top that the layout lacks
  bool cleared = false;               // a sound pair went through it
  std::vector<Ends> doubted;          // the crossings through it that are not known to be sound
  std::vector<Ends> slow;             // those of them that were slow or failed twice

  bool suspect() const { return !cleared && !doubted.empty(); }
  bool holds(std::size_t site) const { return std::ranges::binary_search(sites, site); }
};

struct Uplinks {
  std::vector<Site> sites;       // two or more
  std::vector<Branch> branches;  // smallest first: one for each site, in its order, and last the top, which has all
  std::map<Ends, Tries> crossings;

  // The branches whose uplinks a pair goes through.
  std::vector<std::size_t> path(const Ends& ends) const;
  // Those of them that are not cleared.
  std::vector<std::size_t> suspects(const Ends& ends) const;
  // The slow crossings that nothing but this branch explains, if they lead to two different leaves; else none.
  std::vector<Ends> proof_against(std::size_t branch) const;
  // Whether the crossing is slow between the only two branches under the top, and all else on its path is cleared.
  bool is_only_link(const Ends& ends) const;
  bool any_cleared() const;
};

// One for each domain that has healthy nodes under two leaves or more.
std::vector<Uplinks> map_uplinks(const Evidence& evidence);

}  // namespace fabricgate::workflow::search
