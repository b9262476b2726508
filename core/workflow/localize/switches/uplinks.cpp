#include "workflow/localize/switches/uplinks.hpp"

#include <numeric>

#include "workflow/localize/switches/draft.hpp"

namespace fabricgate::workflow::search {
namespace {

void build_branches(Uplinks& uplinks, const std::vector<std::vector<std::size_t>>& parents) {
  std::map<std::size_t, std::vector<std::size_t>> sites_by_switch;
  for (std::size_t site = 0; site < uplinks.sites.size(); ++site) {
    for (const std::size_t at : with_all_above(parents, {uplinks.sites[site].leaf}))
      sites_by_switch[at].push_back(site);
  }
  std::vector<std::size_t> all(uplinks.sites.size());
  std::iota(all.begin(), all.end(), 0);
  std::map<std::vector<std::size_t>, std::vector<std::size_t>> switches_by_sites{{all, {}}};
  for (const auto& [at, sites] : sites_by_switch) switches_by_sites[sites].push_back(at);
  for (const auto& [sites, switches] : switches_by_sites) {
    Branch& branch = uplinks.branches.emplace_back();
    branch.sites = sites;
    branch.switches = switches;
  }
  std::ranges::stable_sort(uplinks.branches, {}, [](const Branch& branch) { return branch.sites.size(); });
  for (std::size_t branch = 0; branch < uplinks.branches.size(); ++branch) {
    for (const std::size_t site : uplinks.branches[branch].sites) uplinks.sites[site].branches.push_back(branch);
  }
}

void record(Uplinks& uplinks, const Reading& reading, const Testbed& testbed) {
  std::vector<std::size_t> sites;
  for (const Node node : reading.trial.nodes) {
    const std::size_t leaf = testbed.nodes[node].leaf;
    const auto site = std::ranges::lower_bound(uplinks.sites, leaf, {}, &Site::leaf);
    if (site == uplinks.sites.end() || site->leaf != leaf) return;
    sites.push_back(static_cast<std::size_t>(site - uplinks.sites.begin()));
  }
  if (sites.size() == 2 && sites[0] != sites[1]) uplinks.crossings[std::minmax(sites[0], sites[1])].add(reading);
}

void classify_crossings(Uplinks& uplinks, double slow_below_gbs) {
  for (const auto& [ends, tries] : uplinks.crossings) {
    for (const std::size_t at : uplinks.path(ends)) {
      Branch& branch = uplinks.branches[at];
      if (tries.reaches(slow_below_gbs)) {
        branch.cleared = true;
      } else {
        branch.not_passed.push_back(ends);
      }
      if (tries.twice_below(slow_below_gbs)) branch.slow.push_back(ends);
    }
  }
}

}  // namespace

std::vector<std::size_t> Uplinks::path(const Ends& ends) const {
  std::vector<std::size_t> crossed;
  std::ranges::set_symmetric_difference(sites[ends.first].branches, sites[ends.second].branches,
                                        std::back_inserter(crossed));
  return crossed;
}

std::vector<std::size_t> Uplinks::suspects(const Ends& ends) const {
  std::vector<std::size_t> crossed = path(ends);
  std::erase_if(crossed, [&](std::size_t branch) { return branches[branch].cleared; });
  return crossed;
}

std::vector<Ends> Uplinks::proof_against(std::size_t branch) const {
  std::vector<Ends> proof;
  std::set<std::size_t> far_sites;
  for (const Ends& ends : branches[branch].slow) {
    if (suspects(ends) != std::vector{branch}) continue;
    proof.push_back(ends);
    far_sites.insert(branches[branch].holds(ends.first) ? ends.second : ends.first);
  }
  if (far_sites.size() < 2) proof.clear();
  return proof;
}

bool Uplinks::is_only_link(const Ends& ends) const {
  const std::vector<std::size_t> open = suspects(ends);
  if (open.size() != 2) return false;
  const Branch& one = branches[open[0]];
  const Branch& other = branches[open[1]];
  return one.holds(ends.first) != other.holds(ends.first) && one.sites.size() + other.sites.size() == sites.size() &&
         std::ranges::count(one.slow, ends) > 0;
}

bool Uplinks::any_cleared() const {
  return std::ranges::any_of(branches, &Branch::cleared);
}

std::vector<Uplinks> map_uplinks(const SwitchInputs& inputs) {
  if (inputs.layout.switches.empty() || !inputs.classes.level) return {};
  const std::vector<NodeInfo>& infos = inputs.testbed.nodes;
  std::map<std::size_t, std::map<std::size_t, std::vector<Node>>> nodes;  // by domain and leaf
  for (Node node = 0; node < infos.size(); ++node) {
    if (inputs.usable(node)) nodes[infos[node].domain][infos[node].leaf].push_back(node);
  }
  const auto parents = parents_in(inputs.layout);
  std::map<std::size_t, Uplinks> by_domain;
  for (auto& [domain, leaves] : nodes) {
    if (leaves.size() < 2) continue;
    Uplinks& uplinks = by_domain[domain];
    for (auto& [leaf, healthy] : leaves) uplinks.sites.push_back({leaf, std::move(healthy), {}});
    build_branches(uplinks, parents);
  }
  for (const Reading& reading : inputs.readings) {
    if (reading.trial.purpose != TrialPurpose::uplink) continue;
    const auto found = by_domain.find(infos[reading.trial.nodes.front()].domain);
    if (found != by_domain.end()) record(found->second, reading, inputs.testbed);
  }
  std::vector<Uplinks> all;
  all.reserve(by_domain.size());
  for (auto& [domain, uplinks] : by_domain) {
    classify_crossings(uplinks, inputs.classes.level->slow_below_gbs);
    all.push_back(std::move(uplinks));
  }
  return all;
}

}  // namespace fabricgate::workflow::search
