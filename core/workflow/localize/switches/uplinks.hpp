// The uplinks of one domain, and what the crossings showed about them. A crossing is a pair of healthy nodes under two
// different leaves.
#pragma once

#include <map>

#include "workflow/localize/switches/common.hpp"

namespace fabricgate::workflow::search {

// A site is a leaf switch with its healthy nodes. A leaf with no healthy node is left out.
struct Site {
  std::size_t leaf = 0;
  std::vector<Node> nodes;
  std::vector<std::size_t> branches;  // the branches that contain this site, smallest first
};

using Ends = std::pair<std::size_t, std::size_t>;  // a crossing's two sites, the lower index first

// A subtree of the network: the sites behind one uplink. Switches that serve the same sites, such as parallel spines,
// cannot be told apart, so they form one branch.
struct Branch {
  std::vector<std::size_t> sites;
  std::vector<std::size_t> switches;  // the leaf first; empty for a top tier that the layout omits
  bool cleared = false;               // a crossing through this uplink passed
  std::vector<Ends> not_passed;       // the crossings through this uplink that have not passed
  std::vector<Ends> slow;             // the members of `not_passed` that were slow or failed twice

  bool suspect() const { return !cleared && !not_passed.empty(); }
  bool holds(std::size_t site) const { return std::ranges::binary_search(sites, site); }
};

struct Uplinks {
  std::vector<Site> sites;  // two or more
  // The branches are sorted by size. So branches[i] is the leaf of sites[i], and the last branch is the top, which
  // contains every site.
  std::vector<Branch> branches;
  std::map<Ends, PathReadings> crossings;

  // The branches whose uplinks a pair goes through.
  std::vector<std::size_t> path(const Ends& ends) const;
  // The branches on the path that are not cleared.
  std::vector<std::size_t> suspects(const Ends& ends) const;
  // The slow crossings that only `branch` can explain, because every other branch on their paths is cleared. Returns
  // none unless they reach at least two different leaves outside `branch`.
  std::vector<Ends> proof_against(std::size_t branch) const;
  // Whether the crossing is slow, and its only suspects are two branches that together make up the whole domain.
  bool is_only_link(const Ends& ends) const;
  bool any_cleared() const;
};

// Returns one Uplinks for each domain that has healthy nodes under two leaves or more.
std::vector<Uplinks> map_uplinks(const SwitchInputs& inputs);

}  // namespace fabricgate::workflow::search
