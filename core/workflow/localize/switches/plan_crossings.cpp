// Chooses the next round's crossings, to clear or blame each uplink.
#include <tuple>

#include "workflow/localize/switches/uplinks.hpp"

namespace fabricgate::workflow::search {
namespace {

constexpr std::size_t most_rounds = 12;
// Give up on an uplink after this many crossings that did not pass. The limit is lower while no uplink has passed.
constexpr std::size_t most_crossings = 4;
constexpr std::size_t most_crossings_if_none_cleared = 3;

class CrossingPlanner {
 public:
  CrossingPlanner(const Uplinks& uplinks, RoundBuilder& builder)
      : uplinks_(uplinks), builder_(builder), any_cleared_(uplinks.any_cleared()), taken_(uplinks.branches.size()) {
    for (std::size_t branch = 0; branch + 1 < taken_.size(); ++branch) {
      taken_[branch] = builder.busy_uplinks.contains(uplinks.branches[branch].switches.front());
    }
  }

  void plan(double slow_below_gbs) {
    for (const auto& [ends, tries] : uplinks_.crossings) {
      if (tries.needs_another(slow_below_gbs) && is_free(uplinks_.path(ends))) add_crossing(ends, tries);
    }
    // Go through the branches from the top down, because a pair that crosses an upper uplink also tests the uplinks
    // below it.
    for (std::size_t branch = uplinks_.branches.size() - 1; branch-- > 0;) {
      if (taken_[branch] || !needs_crossing(branch)) continue;
      if (const auto ends = next_crossing(branch)) add_crossing(*ends, {});
    }
  }

 private:
  // The crossings through branch `at` that have not passed. For a branch above the leaves, this omits crossings that a
  // suspect leaf at either end could explain.
  std::vector<Ends> failures_of(std::size_t at) const {
    std::vector<Ends> failures = uplinks_.branches[at].not_passed;
    if (!any_cleared_ || at < uplinks_.sites.size()) return failures;
    std::erase_if(failures, [&](const Ends& ends) {
      return uplinks_.branches[ends.first].suspect() || uplinks_.branches[ends.second].suspect();
    });
    return failures;
  }

  // Whether this branch's uplink needs another crossing.
  bool needs_crossing(std::size_t at) const {
    const Branch& branch = uplinks_.branches[at];
    const std::size_t most_partners = any_cleared_ ? most_crossings : most_crossings_if_none_cleared;
    return !branch.cleared && failures_of(at).size() < most_partners && uplinks_.proof_against(at).empty() &&
           std::ranges::none_of(branch.slow, [&](const Ends& ends) { return uplinks_.is_only_link(ends); });
  }

  // Allow one pair on an uplink at a time. Two would slow each other, and oversubscription is not a fault.
  bool is_free(const std::vector<std::size_t>& path) const {
    return std::ranges::none_of(path, [&](std::size_t branch) { return taken_[branch]; });
  }

  // Chooses the crossing's end inside branch `at`: a free leaf, with the fewest suspect uplinks on its way up, and then
  // with the fewest crossings that did not pass.
  std::optional<std::size_t> near_site(std::size_t at) const {
    std::optional<std::tuple<std::size_t, std::size_t, std::size_t>> best;
    for (const std::size_t site : uplinks_.branches[at].sites) {
      std::vector<std::size_t> below = uplinks_.sites[site].branches;
      std::erase_if(below, [&](std::size_t branch) { return branch >= at; });
      const std::tuple choice{suspects_among(below, at), uplinks_.branches[site].not_passed.size(), site};
      if (is_free(below) && (!best || choice < *best)) best = choice;
    }
    if (!best) return std::nullopt;
    return std::get<2>(*best);
  }

  std::size_t suspects_among(const std::vector<std::size_t>& path, std::size_t but) const {
    return static_cast<std::size_t>(std::ranges::count_if(
        path, [&](std::size_t branch) { return branch != but && uplinks_.branches[branch].suspect(); }));
  }

  // Chooses a new crossing through branch `at`. Prefers a path with no other suspect, or else with a suspect that `at`
  // has not been tested with. Among equal paths, a suspect branch prefers a cleared leaf as the far end, and an
  // untested branch prefers a leaf that also needs a test.
  std::optional<Ends> next_crossing(std::size_t at) const {
    const auto near = near_site(at);
    if (!near) return std::nullopt;
    std::multiset<std::size_t> met;
    for (const Ends& ends : failures_of(at)) {
      for (const std::size_t other : uplinks_.suspects(ends)) met.insert(other);
    }
    met.erase(at);
    std::optional<Ends> best;
    std::pair<std::size_t, bool> least_cost;
    for (std::size_t step = 1; step < uplinks_.sites.size(); ++step) {
      const std::size_t far = (*near + step) % uplinks_.sites.size();
      const Branch& leaf = uplinks_.branches[far];
      if (taken_[far] || uplinks_.branches[at].holds(far) || (any_cleared_ && leaf.suspect())) continue;
      const Ends ends = std::minmax(*near, far);
      const std::vector<std::size_t> path = uplinks_.path(ends);
      if (!is_free(path) || uplinks_.crossings.contains(ends)) continue;
      std::pair cost{suspects_among(path, at), leaf.cleared != uplinks_.branches[at].suspect()};
      for (const std::size_t branch : path) cost.first += met.count(branch);
      if (!best || cost < least_cost) std::tie(best, least_cost) = std::pair(ends, cost);
      if (cost.first == 0 && !cost.second) break;
    }
    return best;
  }

  // Chooses the site's node for a crossing. Prefers a node that this crossing has not used, and moves on to the next
  // node after each of the leaf's crossings that did not pass.
  Node node_at(std::size_t site, const PathReadings& tries) const {
    std::vector<Node> nodes = uplinks_.sites[site].nodes;
    const std::size_t turn = uplinks_.branches[site].not_passed.size() % nodes.size();
    std::ranges::rotate(nodes, nodes.begin() + static_cast<std::ptrdiff_t>(turn));
    return *std::ranges::min_element(nodes, {}, [&](Node node) { return tries.uses(node); });
  }

  void add_crossing(const Ends& ends, const PathReadings& tries) {
    for (const std::size_t branch : uplinks_.path(ends)) {
      taken_[branch] = true;
      builder_.busy_uplinks.insert(uplinks_.branches[branch].switches.front());
    }
    builder_.add({TrialPurpose::uplink, {node_at(ends.first, tries), node_at(ends.second, tries)}, std::nullopt});
  }

  const Uplinks& uplinks_;
  RoundBuilder& builder_;
  bool any_cleared_;
  std::vector<bool> taken_;  // for each branch, whether a trial of this round already uses its uplink
};

}  // namespace

void plan_crossings(const SwitchInputs& inputs, RoundBuilder& builder) {
  std::set<int> rounds;
  for (const Reading& reading : inputs.readings) {
    if (reading.trial.purpose == TrialPurpose::uplink) rounds.insert(reading.round);
  }
  if (rounds.size() >= most_rounds) return;
  for (const Uplinks& uplinks : map_uplinks(inputs)) {
    CrossingPlanner(uplinks, builder).plan(inputs.classes.level->slow_below_gbs);
  }
}

}  // namespace fabricgate::workflow::search
