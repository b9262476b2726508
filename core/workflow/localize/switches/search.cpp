// The order of the switch search, and its last step: everything together.
#include "workflow/localize/switches/search.hpp"

#include <map>

#include "fabricgate/text.hpp"
#include "workflow/localize/switches/evidence.hpp"

namespace fabricgate::workflow::search {
namespace {

// A ring's busbw is near a pair's, less for latency, so only a share of a pair's as low as this is a fault.
constexpr double far_below = 0.5;
constexpr std::size_t most_witnesses = 4;

struct Ring {
  std::vector<Node> nodes;
  Tries tries;
};

// One for each domain that has three healthy nodes or more. With no topology, nothing else need cross an uplink.
std::vector<Ring> rings_of(const Evidence& evidence) {
  if (!evidence.classes.level) return {};
  const std::vector<Member>& members = evidence.field.members;
  std::map<std::size_t, Ring> by_domain;
  for (Node node = 0; node < members.size(); ++node) {
    if (evidence.usable(node)) by_domain[members[node].domain].nodes.push_back(node);
  }
  for (const Reading& reading : evidence.readings) {
    if (reading.trial.purpose != TrialPurpose::together) continue;
    by_domain[members[reading.trial.nodes.front()].domain].tries.add(reading);
  }
  std::vector<Ring> rings;
  for (auto& [domain, ring] : by_domain) {
    if (ring.nodes.size() >= 3) rings.push_back(std::move(ring));
  }
  return rings;
}

double least_gbs(const Evidence& evidence) {
  return std::max(far_below * evidence.classes.level->typical_gbs, evidence.field.floor_gbs.value_or(0));
}

// Whether a fault on its path would slow the ring this much, or fail it.
bool is_explained(const Evidence& evidence, const Ring& ring, const Faults& faults) {
  if (ring.tries.telling.empty()) return false;
  const auto in_ring = [&](Node node) { return std::ranges::binary_search(ring.nodes, node); };
  const auto explains = [&](const std::optional<double>& gbs, double sound_gbs) {
    return !gbs || ring.tries.reaches(far_below * evidence.classes.level->typical_gbs * *gbs / sound_gbs);
  };
  const auto by_fault = [&](const SwitchFault& fault) {
    return fault.expected_gbs && std::ranges::any_of(fault.witnesses, in_ring) &&
           explains(fault.busbw_gbs, *fault.expected_gbs);
  };
  const auto by_path = [&](std::size_t at) {
    const Reading& reading = evidence.readings[at];
    if (!std::ranges::all_of(reading.trial.nodes, in_ring)) return false;
    return reading.ending != TrialOutcome::measured || explains(reading.busbw_gbs, evidence.classes.level->typical_gbs);
  };
  return std::ranges::any_of(faults, by_fault) || std::ranges::any_of(evidence.classes.failing_paths, by_path);
}

SwitchFault ring_fault(const Evidence& evidence, const Ring& ring) {
  SwitchFault fault;
  fault.place = SwitchPlace::fabric;
  fault.certain = ring.tries.twice_below(least_gbs(evidence));
  const std::size_t count = std::min(most_witnesses, ring.nodes.size());
  for (std::size_t at = 0; at < count; ++at) fault.witnesses.push_back(ring.nodes[at * ring.nodes.size() / count]);
  const std::string all = "all " + counted(ring.nodes.size(), "healthy node") + " together";
  fault.remedy = "Run one all-reduce on " + all + ".";
  if (ring.tries.telling.empty()) {
    fault.message = "no trial showed what " + all + " reach";
    return fault;
  }
  fault.busbw_gbs = ring.tries.best_gbs;
  fault.expected_gbs = evidence.classes.level->typical_gbs;
  fault.message = all + " " + outcome(fault.busbw_gbs) + " in " + counted(ring.tries.telling.size(), "trial") +
                  ", where a sound pair reaches " + in_gbs(*fault.expected_gbs);
  if (evidence.field.floor_gbs) fault.message += " and the floor is " + in_gbs(*evidence.field.floor_gbs);
  if (!fault.certain) return fault;
  fault.remedy = evidence.layout.switches.empty()
                     ? "Repeat the search with --topology, so that it can test each uplink and name the slow one."
                     : "Check routing, congestion control and the switches' drop and pause counters under load.";
  return fault;
}

Faults faults_of_pairs(const Evidence& evidence) {
  Faults faults;
  judge_rails(evidence, faults);
  judge_crossings(evidence, faults);
  return faults;
}

// Domains that share a leaf take turns.
Round plan_rings(const Evidence& evidence) {
  const Faults faults = faults_of_pairs(evidence);
  Round round;
  std::set<std::size_t> taken;
  for (const Ring& ring : rings_of(evidence)) {
    if (!ring.tries.needs_another(least_gbs(evidence)) || is_explained(evidence, ring, faults)) continue;
    std::set<std::size_t> uplinks;
    for (const Node node : ring.nodes) uplinks.insert(evidence.field.members[node].leaf);
    if (uplinks.size() == 1) uplinks.clear();
    if (std::ranges::any_of(uplinks, [&](std::size_t leaf) { return taken.contains(leaf); })) continue;
    taken.merge(uplinks);
    round.push_back({TrialPurpose::together, ring.nodes, std::nullopt});
  }
  return round;
}

}  // namespace

Round plan_switch_round(const Field& field, const Layout& layout, const Classes& classes, const Readings& readings) {
  const Evidence evidence{field, layout, classes, readings};
  Booking booking{{}, std::vector<bool>(field.members.size()), {}};
  plan_crossings(evidence, booking);
  plan_rails(evidence, booking);
  return booking.round.empty() ? plan_rings(evidence) : booking.round;
}

std::vector<SwitchFault> judge_switches(const Field& field, const Layout& layout, const Classes& classes,
                                        const Readings& readings) {
  const Evidence evidence{field, layout, classes, readings};
  const Faults of_pairs = faults_of_pairs(evidence);
  Faults faults = of_pairs;
  for (const Ring& ring : rings_of(evidence)) {
    if (ring.tries.reaches(least_gbs(evidence)) || is_explained(evidence, ring, of_pairs)) continue;
    faults.push_back(ring_fault(evidence, ring));
  }
  return faults;
}

}  // namespace fabricgate::workflow::search
