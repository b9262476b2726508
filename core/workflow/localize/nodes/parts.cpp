#include "workflow/localize/nodes/parts.hpp"

#include <algorithm>
#include <map>
#include <set>
#include <tuple>

#include "base/statistics.hpp"

namespace fabricgate::workflow::search {
namespace {

// The maximum number of trials for each rail of a node, and for the node alone. The limit guarantees that the search
// ends.
constexpr std::size_t most_part_tries = 3;
constexpr std::size_t alone_controls = 3;  // how many healthy nodes run alone in a round, for comparison
constexpr double least_rail_margin = 0.1;
constexpr double greatest_rail_margin = 0.5;
constexpr double margin_deviations = 4;

using ReadingList = std::vector<const Reading*>;

std::vector<double> figures(const ReadingList& tries) {
  std::vector<double> measured;
  for (const Reading* reading : tries) {
    if (reading->ending == TrialOutcome::measured) measured.push_back(reading->busbw_gbs);
  }
  return measured;
}

std::optional<double> best(const ReadingList& tries) {
  const std::vector<double> measured = figures(tries);
  return measured.empty() ? std::nullopt : std::optional(std::ranges::max(measured));
}

bool is_conclusive(const Reading* reading) {
  // A run alone tests the host itself, so there a slow CPU is a result.
  return reading->trial.purpose == TrialPurpose::alone ? reading->ending != TrialOutcome::unsure : reading->can_blame();
}

// One good result clears a part. Without one, the part is marked slow only if the caller has `confirmed` the failure.
Comparison compare(const ReadingList& own, std::optional<double> healthy_gbs, double margin, bool confirmed) {
  Comparison comparison{best(own), healthy_gbs, std::nullopt};
  if (!healthy_gbs) return comparison;
  if (comparison.own_gbs && *comparison.own_gbs >= *healthy_gbs * (1 - margin)) {
    comparison.slow = false;
  } else if (confirmed) {
    comparison.slow = true;
  }
  return comparison;
}

double rail_margin(const std::optional<Level>& level) {
  const double noise = level && level->typical_gbs > 0 ? level->deviation_gbs / level->typical_gbs : 0;
  return std::clamp(margin_deviations * noise, least_rail_margin, greatest_rail_margin);
}

// The search for faulty parts in one domain. Its healthy nodes serve as partners for the faulty ones, and as controls:
// they run the same trial among themselves, to show what a healthy result is.
class PartSearch {
 public:
  PartSearch(const Testbed& testbed, const Classes& classes, AloneMargin margin)
      : testbed_(testbed), classes_(classes), alone_margin_(margin), rail_controls_(testbed.rails) {}

  void add_node(Node node) {
    if (is_faulty(node)) own_[node].rails.resize(testbed_.rails);
    if (!testbed_.nodes[node].present) return;
    if (is_faulty(node)) faulty_.push_back(node);
    if (classes_.nodes[node].health == Health::healthy) healthy_.push_back(node);
  }

  void add_reading(const Reading& reading) {
    const Trial& trial = reading.trial;
    const auto faulty = std::ranges::find_if(trial.nodes, [this](Node node) { return is_faulty(node); });
    const bool is_control = faulty == trial.nodes.end();
    if (trial.purpose == TrialPurpose::alone) {
      (is_control ? alone_controls_ : own_.at(*faulty).alone).push_back(&reading);
    } else if (trial.purpose == TrialPurpose::rail && trial.rail && *trial.rail < testbed_.rails) {
      (is_control ? rail_controls_ : own_.at(*faulty).rails)[*trial.rail].push_back(&reading);
    }
  }

  Comparison compare_alone(Node node) const {
    if (!alone_margin_) return {};
    const ReadingList& own = own_.at(node).alone;
    const std::vector<double> controls = figures(alone_controls_);
    return compare(own, controls.empty() ? std::nullopt : std::optional(median(controls)), *alone_margin_,
                   std::ranges::count_if(own, is_conclusive) >= 2);
  }

  Comparison compare_rail(Node node, std::size_t rail) const {
    const ReadingList& own = own_.at(node).rails[rail];
    const std::set<Node> tested_with = conclusive_partners(node, rail);
    const bool nobody_else = std::ranges::all_of(healthy_, [&](Node other) { return tested_with.contains(other); });
    return compare(own, best(rail_controls_[rail]), rail_margin(classes_.level),
                   tested_with.size() >= 2 || (!tested_with.empty() && nobody_else));
  }

  void plan_alone(Round& round) const {
    if (!alone_margin_ || healthy_.empty()) return;
    const std::size_t before = round.size();
    for (const Node node : faulty_) {
      const Comparison comparison = compare_alone(node);
      const std::size_t allowed = comparison.healthy_gbs ? most_part_tries : most_part_tries - 1;
      if (!comparison.slow && own_.at(node).alone.size() < allowed) round.push_back({TrialPurpose::alone, {node}, {}});
    }
    if (round.size() == before) return;
    for (std::size_t index = 0; index < std::min(alone_controls, healthy_.size()); ++index) {
      round.push_back({TrialPurpose::alone, {healthy_[(alone_controls_.size() + index) % healthy_.size()]}, {}});
    }
  }

  void plan_rails(Round& round) const {
    if (testbed_.rails < 2 || healthy_.size() < 2) return;
    std::set<Node> spare(healthy_.begin(), healthy_.end());
    std::set<Node> placed;
    std::set<std::size_t> begun;
    for (const bool within_leaf : {true, false}) {
      for (const Node node : faulty_) {
        const auto rail = placed.contains(node) ? std::nullopt : next_rail(node);
        const auto partner = rail ? choose_partner(node, *rail, spare, within_leaf) : std::nullopt;
        if (!partner) continue;
        spare.erase(*partner);
        placed.insert(node);
        begun.insert(*rail);
        round.push_back({TrialPurpose::rail, {node, *partner}, rail});
      }
    }
    for (std::size_t rail = 0; rail < testbed_.rails && spare.size() >= 2; ++rail) {
      const auto was_tried = [&](const auto& entry) { return !entry.second.rails[rail].empty(); };
      if (!(begun.contains(rail) || std::ranges::any_of(own_, was_tried)) || !wants_control(rail)) continue;
      const Node first = take_control(rail, spare, std::nullopt);
      round.push_back({TrialPurpose::rail, {first, take_control(rail, spare, side_of(first))}, rail});
    }
  }

 private:
  struct Own {
    std::vector<ReadingList> rails;
    ReadingList alone;
  };

  bool is_faulty(Node node) const { return classes_.nodes[node].health == Health::faulty; }
  std::size_t leaf_of(Node node) const { return testbed_.nodes[node].leaf; }
  // Two healthy nodes on the same side have no slow link between them: they share a leaf, and a group if there are any.
  using Side = std::pair<std::size_t, std::optional<std::size_t>>;
  Side side_of(Node node) const { return {leaf_of(node), classes_.nodes[node].group}; }

  static std::size_t appearances(const ReadingList& tries, Node node) {
    return static_cast<std::size_t>(std::ranges::count_if(
        tries, [node](const Reading* reading) { return std::ranges::count(reading->trial.nodes, node) > 0; }));
  }

  // The partners with which the node has had a conclusive trial on this rail.
  std::set<Node> conclusive_partners(Node node, std::size_t rail) const {
    std::set<Node> partners;
    for (const Reading* reading : own_.at(node).rails[rail]) {
      if (is_conclusive(reading)) partners.insert(reading->trial.nodes.begin(), reading->trial.nodes.end());
    }
    partners.erase(node);
    return partners;
  }

  // Measure every rail once before repeating any, so that all faulty nodes and the control test the same rail together.
  std::optional<std::size_t> next_rail(Node node) const {
    const std::vector<ReadingList>& rails = own_.at(node).rails;
    const auto untried = std::ranges::find_if(rails, &ReadingList::empty);
    if (untried != rails.end()) return static_cast<std::size_t>(untried - rails.begin());
    for (std::size_t rail = 0; rail < rails.size(); ++rail) {
      const Comparison comparison = compare_rail(node, rail);
      if (comparison.healthy_gbs && !comparison.slow && rails[rail].size() < most_part_tries) return rail;
    }
    return std::nullopt;
  }

  // To confirm a slow rail, wait for a partner under the node's own leaf even if that partner is busy now. Otherwise a
  // slow uplink could be mistaken for a slow NIC. A faulty node's group is not known, so each partner is from another.
  std::optional<Node> choose_partner(Node node, std::size_t rail, const std::set<Node>& spare, bool within_leaf) const {
    const ReadingList& tries = own_.at(node).rails[rail];
    std::set<Node> tested_with;
    for (const Node partner : conclusive_partners(node, rail)) {
      tested_with.insert(partner);
      if (const auto group = classes_.nodes[partner].group)
        tested_with.insert(classes_.groups[*group].begin(), classes_.groups[*group].end());
    }
    const auto is_near = [&](Node other) { return leaf_of(other) == leaf_of(node) && !tested_with.contains(other); };
    const bool must_be_near = within_leaf || (!tested_with.empty() && std::ranges::any_of(healthy_, is_near));
    std::optional<Node> inconclusive_partner;
    for (const Node other : spare) {
      if (must_be_near ? !is_near(other) : tested_with.contains(other)) continue;
      if (appearances(tries, other) == 0) return other;
      inconclusive_partner = other;
    }
    return inconclusive_partner;
  }

  // Whether to run a control pair on this rail. A control that was well below the other rails' controls is repeated,
  // because the control pair may itself have a weak NIC, which would hide the faulty node's slow NIC.
  bool wants_control(std::size_t rail) const {
    const ReadingList& tries = rail_controls_[rail];
    const auto figure = best(tries);
    if (!figure) return tries.size() < most_part_tries;
    const auto outruns = [&](const ReadingList& other) {
      return best(other).value_or(0) * (1 - rail_margin(classes_.level)) > *figure;
    };
    return tries.size() == 1 && healthy_.size() > 2 && std::ranges::any_of(rail_controls_, outruns);
  }

  // Takes a node from `spare` for a control pair. Prefers a node that has not been a control on this rail, and then one
  // that puts both nodes of the pair on one side.
  Node take_control(std::size_t rail, std::set<Node>& spare, const std::optional<Side>& side) const {
    std::map<Side, std::size_t> spare_on;
    for (const Node node : spare) ++spare_on[side_of(node)];
    const Node chosen = std::ranges::min(spare, {}, [&](Node node) {
      const bool apart = side ? side_of(node) != *side : spare_on.at(side_of(node)) < 2;
      return std::tuple(appearances(rail_controls_[rail], node), apart);
    });
    spare.erase(chosen);
    return chosen;
  }

  const Testbed& testbed_;
  const Classes& classes_;
  AloneMargin alone_margin_;
  std::vector<Node> faulty_;  // `faulty_` and `healthy_` hold only nodes that are present
  std::vector<Node> healthy_;
  std::map<Node, Own> own_;
  std::vector<ReadingList> rail_controls_;
  ReadingList alone_controls_;
};

std::map<std::size_t, PartSearch> searches_by_domain(const Testbed& testbed, const Classes& classes, AloneMargin margin,
                                                     const Readings& readings) {
  std::map<std::size_t, PartSearch> searches;
  for (Node node = 0; node < testbed.nodes.size(); ++node) {
    searches.try_emplace(testbed.nodes[node].domain, testbed, classes, margin).first->second.add_node(node);
  }
  for (const Reading& reading : readings) {
    if (reading.trial.nodes.empty()) continue;
    searches.at(testbed.nodes[reading.trial.nodes.front()].domain).add_reading(reading);
  }
  return searches;
}

// A node with one rail needs no rail trials, because the pairs that found it faulty already measured that rail.
Comparison compare_only_rail(const Classes& classes, Node node, const Readings& readings) {
  ReadingList failed_readings;
  for (const std::size_t index : classes.nodes[node].failed_readings) failed_readings.push_back(&readings[index]);
  Comparison comparison{best(failed_readings), std::nullopt, std::nullopt};
  if (!classes.level) return comparison;
  comparison.healthy_gbs = classes.level->typical_gbs;
  if (!failed_readings.empty()) comparison.slow = comparison.own_gbs.value_or(0) < classes.level->slow_below_gbs;
  return comparison;
}

std::vector<std::size_t> slow_rails_of(const std::vector<Comparison>& rails) {
  std::vector<std::size_t> slow;
  for (std::size_t rail = 0; rail < rails.size(); ++rail) {
    if (rails[rail].slow.value_or(false)) slow.push_back(rail);
  }
  std::ranges::stable_sort(
      slow, {}, [&](std::size_t rail) { return rails[rail].own_gbs.value_or(0) / *rails[rail].healthy_gbs; });
  return slow;
}

NodePart part_of(const PartDiagnosis& found) {
  const auto is_healthy = [](const Comparison& comparison) { return !comparison.slow.value_or(true); };
  if (!found.slow_rails.empty() && std::ranges::any_of(found.rails, is_healthy)) return NodePart::nic;
  if (found.alone.slow.value_or(false)) return NodePart::inside;
  if (!is_healthy(found.alone) || found.slow_rails.size() < found.rails.size()) return NodePart::unknown;
  return found.rails.size() == 1 ? NodePart::nic : NodePart::network;
}

}  // namespace

Round plan_part_round(const Testbed& testbed, const Classes& classes, AloneMargin margin, const Readings& readings) {
  const auto searches = searches_by_domain(testbed, classes, margin, readings);
  Round round;
  for (const auto& [domain, part_search] : searches) part_search.plan_rails(round);
  if (!round.empty()) return round;
  for (const auto& [domain, part_search] : searches) part_search.plan_alone(round);
  return round;
}

std::vector<PartDiagnosis> diagnose_parts(const Testbed& testbed, const Classes& classes, AloneMargin margin,
                                          const Readings& readings) {
  const auto searches = searches_by_domain(testbed, classes, margin, readings);
  std::vector<PartDiagnosis> diagnoses;
  for (Node node = 0; node < testbed.nodes.size(); ++node) {
    if (classes.nodes[node].health != Health::faulty) continue;
    const PartSearch& part_search = searches.at(testbed.nodes[node].domain);
    PartDiagnosis& found = diagnoses.emplace_back();
    found.node = node;
    for (std::size_t rail = 0; rail < testbed.rails; ++rail) {
      found.rails.push_back(testbed.rails == 1 ? compare_only_rail(classes, node, readings)
                                               : part_search.compare_rail(node, rail));
    }
    found.slow_rails = slow_rails_of(found.rails);
    found.alone = part_search.compare_alone(node);
    found.part = part_of(found);
    if (found.part == NodePart::inside) found.slow_rails.clear();
    // A run alone may use the slow NIC too, so a slow result there does not show a fault inside the node.
    if (found.part == NodePart::nic && found.alone.slow.value_or(false)) found.alone.slow.reset();
  }
  return diagnoses;
}

}  // namespace fabricgate::workflow::search
