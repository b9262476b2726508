// Which pairs to send across the leaves next.
#include <tuple>

#include "workflow/localize/switches/uplinks.hpp"

namespace fabricgate::workflow::search {
namespace {

constexpr std::size_t most_rounds = 12;

class Planner {
 public:
  Planner(const Uplinks& uplinks, Booking& booking)
      : uplinks_(uplinks), booking_(booking), any_cleared_(uplinks.any_cleared()), taken_(uplinks.branches.size()) {
    for (std::size_t branch = 0; branch + 1 < taken_.size(); ++branch) {
      taken_[branch] = booking.uplinks.contains(uplinks.branches[branch].switches.front());
    }
  }

  void plan(double slow_below_gbs) {
    for (const auto& [ends, tries] : uplinks_.crossings) {
      if (tries.needs_another(slow_below_gbs) && is_free(uplinks_.path(ends))) book(ends, tries);
    }
    // From the top down, since a pair through a high uplink also tests those below it.
    for (std::size_t branch = uplinks_.branches.size() - 1; branch-- > 0;) {
      if (taken_[branch] || !is_open(branch)) continue;
      if (const auto ends = next_crossing(branch)) book(*ends, {});
    }
  }

 private:
  // The crossings that cast doubt on it, less those that a leaf below it, or one at the far end, may have spoilt.
  std::vector<Ends> fair_doubts(std::size_t at) const {
    std::vector<Ends> doubts = uplinks_.branches[at].doubted;
    if (!any_cleared_ || at < uplinks_.sites.size()) return doubts;
    std::erase_if(doubts, [&](const Ends& ends) {
      return uplinks_.branches[ends.first].suspect() || uplinks_.branches[ends.second].suspect();
    });
    return doubts;
  }

  bool is_open(std::size_t at) const {
    const Branch& branch = uplinks_.branches[at];
    const std::size_t most_partners = any_cleared_ ? 4 : 3;
    return !branch.cleared && fair_doubts(at).size() < most_partners && uplinks_.proof_against(at).empty() &&
           std::ranges::none_of(branch.slow, [&](const Ends& ends) { return uplinks_.is_only_link(ends); });
  }

  // Pairs that share an uplink would slow each other, and oversubscription is no fault.
  bool is_free(const std::vector<std::size_t>& path) const {
    return std::ranges::none_of(path, [&](std::size_t branch) { return taken_[branch]; });
  }

  // Best is a free leaf that is not under suspicion, and has been tried least.
  std::optional<std::size_t> near_site(std::size_t at) const {
    std::optional<std::tuple<std::size_t, std::size_t, std::size_t>> best;
    for (const std::size_t site : uplinks_.branches[at].sites) {
      std::vector<std::size_t> below = uplinks_.sites[site].branches;
      std::erase_if(below, [&](std::size_t branch) { return branch >= at; });
      const std::tuple offer{suspects_among(below, at), uplinks_.branches[site].doubted.size(), site};
      if (is_free(below) && (!best || offer < *best)) best = offer;
    }
    if (!best) return std::nullopt;
    return std::get<2>(*best);
  }

  std::size_t suspects_among(const std::vector<std::size_t>& path, std::size_t but) const {
    return static_cast<std::size_t>(std::ranges::count_if(
        path, [&](std::size_t branch) { return branch != but && uplinks_.branches[branch].suspect(); }));
  }

  // Best is a path with no other suspect, or else with a new one. A suspect goes to a cleared leaf, and any other to a
  // leaf that still needs a test itself.
  std::optional<Ends> next_crossing(std::size_t at) const {
    const auto near = near_site(at);
    if (!near) return std::nullopt;
    std::multiset<std::size_t> met;
    for (const Ends& ends : fair_doubts(at)) {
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

  // Another node than this crossing has had, where there is one, and another than the leaf's last crossing had.
  Node node_at(std::size_t site, const Tries& tries) const {
    std::vector<Node> nodes = uplinks_.sites[site].nodes;
    const std::size_t turn = uplinks_.branches[site].doubted.size() % nodes.size();
    std::ranges::rotate(nodes, nodes.begin() + static_cast<std::ptrdiff_t>(turn));
    return *std::ranges::min_element(nodes, {}, [&](Node node) { return tries.uses(node); });
  }

  void book(const Ends& ends, const Tries& tries) {
    for (const std::size_t branch : uplinks_.path(ends)) {
      taken_[branch] = true;
      booking_.uplinks.insert(uplinks_.branches[branch].switches.front());
    }
    booking_.add({TrialPurpose::uplink, {node_at(ends.first, tries), node_at(ends.second, tries)}, std::nullopt});
  }

  const Uplinks& uplinks_;
  Booking& booking_;
  bool any_cleared_;
  std::vector<bool> taken_;  // by branch
};

}  // namespace

void plan_crossings(const Evidence& evidence, Booking& booking) {
  std::set<int> rounds;
  for (const Reading& reading : evidence.readings) {
    if (reading.trial.purpose == TrialPurpose::uplink) rounds.insert(reading.round);
  }
  if (rounds.size() >= most_rounds) return;
  for (const Uplinks& uplinks : map_uplinks(evidence)) {
    Planner(uplinks, booking).plan(evidence.classes.level->slow_below_gbs);
  }
}

}  // namespace fabricgate::workflow::search
