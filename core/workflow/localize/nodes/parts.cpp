#include "workflow/localize/nodes/parts.hpp"

#include <algorithm>
#include <map>
#include <set>
#include <tuple>

#include "base/statistics.hpp"

namespace fabricgate::workflow::search {
namespace {

// Every question is given up after this many trials, so that the search ends whatever it reads.
constexpr std::size_t most_part_tries = 3;
constexpr std::size_t alone_controls = 3;
constexpr double least_rail_margin = 0.1;
constexpr double greatest_rail_margin = 0.5;
constexpr double margin_deviations = 4;

using Tries = std::vector<const Reading*>;

std::vector<double> figures(const Tries& tries) {
  std::vector<double> measured;
  for (const Reading* reading : tries) {
    if (reading->ending == TrialOutcome::measured) measured.push_back(reading->busbw_gbs);
  }
  return measured;
}

std::optional<double> best(const Tries& tries) {
  const std::vector<double> measured = figures(tries);
  return measured.empty() ? std::nullopt : std::optional(std::ranges::max(measured));
}

bool tells(const Reading* reading) {
  return reading->ending != TrialOutcome::unsure;
}

// One sound figure clears a part. Without one, the trials count against it only once they are `confirmed`.
Comparison compare(const Tries& own, std::optional<double> healthy_gbs, double margin, bool confirmed) {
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

// What is known of one domain, whose healthy nodes are the partners and the controls of its faulty ones.
class Inquiry {
 public:
  Inquiry(const Field& field, const Classes& classes, AloneMargin margin)
      : field_(field), classes_(classes), alone_margin_(margin), rail_controls_(field.rails) {}

  void add_node(Node node) {
    if (is_faulty(node)) own_[node].rails.resize(field_.rails);
    if (!field_.members[node].present) return;
    if (is_faulty(node)) faulty_.push_back(node);
    if (classes_.nodes[node].health == Health::healthy) healthy_.push_back(node);
  }

  void add_reading(const Reading& reading) {
    const Trial& trial = reading.trial;
    const auto faulty = std::ranges::find_if(trial.nodes, [this](Node node) { return is_faulty(node); });
    const bool is_control = faulty == trial.nodes.end();
    if (trial.purpose == TrialPurpose::alone) {
      (is_control ? alone_controls_ : own_.at(*faulty).alone).push_back(&reading);
    } else if (trial.purpose == TrialPurpose::rail && trial.rail && *trial.rail < field_.rails) {
      (is_control ? rail_controls_ : own_.at(*faulty).rails)[*trial.rail].push_back(&reading);
    }
  }

  Comparison compare_alone(Node node) const {
    if (!alone_margin_) return {};
    const Tries& own = own_.at(node).alone;
    const std::vector<double> controls = figures(alone_controls_);
    return compare(own, controls.empty() ? std::nullopt : std::optional(median(controls)), *alone_margin_,
                   std::ranges::count_if(own, tells) >= 2);
  }

  Comparison compare_rail(Node node, std::size_t rail) const {
    const Tries& own = own_.at(node).rails[rail];
    const std::set<Node> heard = partners_heard(node, rail);
    const bool nobody_else = std::ranges::all_of(healthy_, [&](Node other) { return heard.contains(other); });
    return compare(own, best(rail_controls_[rail]), rail_margin(classes_.level),
                   heard.size() >= 2 || (!heard.empty() && nobody_else));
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
    if (field_.rails < 2 || healthy_.size() < 2) return;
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
    for (std::size_t rail = 0; rail < field_.rails && spare.size() >= 2; ++rail) {
      const auto was_tried = [&](const auto& entry) { return !entry.second.rails[rail].empty(); };
      if (!(begun.contains(rail) || std::ranges::any_of(own_, was_tried)) || !wants_control(rail)) continue;
      const Node first = take_control(rail, spare, std::nullopt);
      round.push_back({TrialPurpose::rail, {first, take_control(rail, spare, leaf_of(first))}, rail});
    }
  }

 private:
  struct Own {
    std::vector<Tries> rails;
    Tries alone;
  };

  bool is_faulty(Node node) const { return classes_.nodes[node].health == Health::faulty; }
  std::size_t leaf_of(Node node) const { return field_.members[node].leaf; }

  static std::size_t appearances(const Tries& tries, Node node) {
    return static_cast<std::size_t>(std::ranges::count_if(
        tries, [node](const Reading* reading) { return std::ranges::count(reading->trial.nodes, node) > 0; }));
  }

  std::set<Node> partners_heard(Node node, std::size_t rail) const {
    std::set<Node> partners;
    for (const Reading* reading : own_.at(node).rails[rail]) {
      if (tells(reading)) partners.insert(reading->trial.nodes.begin(), reading->trial.nodes.end());
    }
    partners.erase(node);
    return partners;
  }

  // Every rail is measured before any is confirmed, which keeps the nodes in step with the control.
  std::optional<std::size_t> next_rail(Node node) const {
    const std::vector<Tries>& rails = own_.at(node).rails;
    const auto untried = std::ranges::find_if(rails, &Tries::empty);
    if (untried != rails.end()) return static_cast<std::size_t>(untried - rails.begin());
    for (std::size_t rail = 0; rail < rails.size(); ++rail) {
      const Comparison comparison = compare_rail(node, rail);
      if (comparison.healthy_gbs && !comparison.slow && rails[rail].size() < most_part_tries) return rail;
    }
    return std::nullopt;
  }

  // A confirmation waits for a busy partner under the node's own leaf, lest an uplink pass for a slow NIC.
  std::optional<Node> choose_partner(Node node, std::size_t rail, const std::set<Node>& spare, bool within_leaf) const {
    const Tries& tries = own_.at(node).rails[rail];
    const std::set<Node> heard = partners_heard(node, rail);
    const auto is_near = [&](Node other) { return leaf_of(other) == leaf_of(node) && !heard.contains(other); };
    const bool must_be_near = within_leaf || (!heard.empty() && std::ranges::any_of(healthy_, is_near));
    std::optional<Node> tried_in_vain;
    for (const Node other : spare) {
      if (must_be_near ? !is_near(other) : heard.contains(other)) continue;
      if (appearances(tries, other) == 0) return other;
      tried_in_vain = other;
    }
    return tried_in_vain;
  }

  // A control well below those of the other rails may have a weak NIC of its own, which would hide a slow one.
  bool wants_control(std::size_t rail) const {
    const Tries& tries = rail_controls_[rail];
    const auto figure = best(tries);
    if (!figure) return tries.size() < most_part_tries;
    const auto outruns = [&](const Tries& other) {
      return best(other).value_or(0) * (1 - rail_margin(classes_.level)) > *figure;
    };
    return tries.size() == 1 && healthy_.size() > 2 && std::ranges::any_of(rail_controls_, outruns);
  }

  // Prefers nodes new to this rail's control, and then two under one leaf.
  Node take_control(std::size_t rail, std::set<Node>& spare, std::optional<std::size_t> leaf) const {
    std::map<std::size_t, std::size_t> spare_under;
    for (const Node node : spare) ++spare_under[leaf_of(node)];
    const Node chosen = std::ranges::min(spare, {}, [&](Node node) {
      const bool apart = leaf ? leaf_of(node) != *leaf : spare_under.at(leaf_of(node)) < 2;
      return std::tuple(appearances(rail_controls_[rail], node), apart);
    });
    spare.erase(chosen);
    return chosen;
  }

  const Field& field_;
  const Classes& classes_;
  AloneMargin alone_margin_;
  std::vector<Node> faulty_;  // these two hold only the nodes that are present
  std::vector<Node> healthy_;
  std::map<Node, Own> own_;
  std::vector<Tries> rail_controls_;
  Tries alone_controls_;
};

std::map<std::size_t, Inquiry> inquire_by_domain(const Field& field, const Classes& classes, AloneMargin margin,
                                                 const Readings& readings) {
  std::map<std::size_t, Inquiry> inquiries;
  for (Node node = 0; node < field.members.size(); ++node) {
    inquiries.try_emplace(field.members[node].domain, field, classes, margin).first->second.add_node(node);
  }
  for (const Reading& reading : readings) {
    if (reading.trial.nodes.empty()) continue;
    inquiries.at(field.members[reading.trial.nodes.front()].domain).add_reading(reading);
  }
  return inquiries;
}

// The pairs that found the node faulty have already measured its only rail.
Comparison compare_only_rail(const Classes& classes, Node node, const Readings& readings) {
  Tries against;
  for (const std::size_t index : classes.nodes[node].against) against.push_back(&readings[index]);
  Comparison comparison{best(against), std::nullopt, std::nullopt};
  if (!classes.level) return comparison;
  comparison.healthy_gbs = classes.level->typical_gbs;
  if (!against.empty()) comparison.slow = comparison.own_gbs.value_or(0) < classes.level->slow_below_gbs;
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

NodePart part_of(const Dissection& found) {
  const auto is_sound = [](const Comparison& comparison) { return !comparison.slow.value_or(true); };
  if (!found.slow_rails.empty() && std::ranges::any_of(found.rails, is_sound)) return NodePart::nic;
  if (found.alone.slow.value_or(false)) return NodePart::inside;
  if (!is_sound(found.alone) || found.slow_rails.size() < found.rails.size()) return NodePart::unknown;
  return found.rails.size() == 1 ? NodePart::nic : NodePart::network;
}

}  // namespace

Round plan_part_round(const Field& field, const Classes& classes, AloneMargin margin, const Readings& readings) {
  const auto inquiries = inquire_by_domain(field, classes, margin, readings);
  Round round;
  for (const auto& [domain, inquiry] : inquiries) inquiry.plan_rails(round);
  if (!round.empty()) return round;
  for (const auto& [domain, inquiry] : inquiries) inquiry.plan_alone(round);
  return round;
}

std::vector<Dissection> dissect(const Field& field, const Classes& classes, AloneMargin margin,
                                const Readings& readings) {
  const auto inquiries = inquire_by_domain(field, classes, margin, readings);
  std::vector<Dissection> dissections;
  for (Node node = 0; node < field.members.size(); ++node) {
    if (classes.nodes[node].health != Health::faulty) continue;
    const Inquiry& inquiry = inquiries.at(field.members[node].domain);
    Dissection& found = dissections.emplace_back();
    found.node = node;
    for (std::size_t rail = 0; rail < field.rails; ++rail) {
      found.rails.push_back(field.rails == 1 ? compare_only_rail(classes, node, readings)
                                             : inquiry.compare_rail(node, rail));
    }
    found.slow_rails = slow_rails_of(found.rails);
    found.alone = inquiry.compare_alone(node);
    found.part = part_of(found);
    if (found.part == NodePart::inside) found.slow_rails.clear();
    // A run alone may use the slow NIC too, and then says nothing of the inside.
    if (found.part == NodePart::nic && found.alone.slow.value_or(false)) found.alone.slow.reset();
  }
  return dissections;
}

}  // namespace fabricgate::workflow::search
