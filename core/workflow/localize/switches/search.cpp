// Orders the steps of the switch search, and implements the last one: a ring of all the healthy nodes together.
#include "workflow/localize/switches/search.hpp"

#include <map>

#include "fabricgate/text.hpp"
#include "workflow/localize/switches/common.hpp"

namespace fabricgate::workflow::search {
namespace {

// Latency makes a ring somewhat slower than a pair, so a ring is faulty only below this fraction of a pair's busbw.
constexpr double far_below = 0.5;
constexpr std::size_t most_example_nodes = 4;

struct Ring {
  std::vector<Node> nodes;
  PathReadings tries;
};

// One ring for each domain with at least three healthy nodes. With no topology, the ring may be the only trial that
// crosses an uplink.
std::vector<Ring> rings_of(const SwitchInputs& inputs) {
  if (!inputs.classes.level || !inputs.testbed.tests_all_together) return {};
  const std::vector<NodeInfo>& infos = inputs.testbed.nodes;
  std::map<std::size_t, Ring> by_domain;
  for (Node node = 0; node < infos.size(); ++node) {
    if (inputs.usable(node)) by_domain[infos[node].domain].nodes.push_back(node);
  }
  for (const Reading& reading : inputs.readings) {
    if (reading.trial.purpose != TrialPurpose::together) continue;
    by_domain[infos[reading.trial.nodes.front()].domain].tries.add(reading);
  }
  std::vector<Ring> rings;
  for (auto& [domain, ring] : by_domain) {
    if (ring.nodes.size() >= 3) rings.push_back(std::move(ring));
  }
  return rings;
}

double healthy_ring_gbs(const SwitchInputs& inputs, const Ring& ring) {
  return inputs.testbed.share_of_pair(ring.nodes.size()) * inputs.classes.level->typical_gbs;
}

double ring_floor_gbs(const SwitchInputs& inputs, const Ring& ring) {
  return inputs.testbed.share_of_pair(ring.nodes.size()) * inputs.testbed.floor_gbs.value_or(0);
}

double least_gbs(const SwitchInputs& inputs, const Ring& ring) {
  return std::max(far_below * healthy_ring_gbs(inputs, ring), ring_floor_gbs(inputs, ring));
}

// Whether a fault that is already known, on the ring's path, explains the ring's result.
bool is_explained(const SwitchInputs& inputs, const Ring& ring, const Faults& faults) {
  if (ring.tries.conclusive.empty() && !ring.tries.best_gbs) return false;
  const auto in_ring = [&](Node node) { return std::ranges::binary_search(ring.nodes, node); };
  const auto explains = [&](const std::optional<double>& gbs, double healthy_gbs) {
    return !gbs || ring.tries.reaches(far_below * healthy_ring_gbs(inputs, ring) * *gbs / healthy_gbs);
  };
  const auto by_fault = [&](const SwitchFault& fault) {
    return fault.expected_gbs && std::ranges::any_of(fault.example_nodes, in_ring) &&
           explains(fault.busbw_gbs, *fault.expected_gbs);
  };
  const auto by_path = [&](std::size_t at) {
    const Reading& reading = inputs.readings[at];
    if (!std::ranges::all_of(reading.trial.nodes, in_ring)) return false;
    return reading.ending != TrialOutcome::measured || explains(reading.busbw_gbs, inputs.classes.level->typical_gbs);
  };
  return std::ranges::any_of(faults, by_fault) || std::ranges::any_of(inputs.classes.failing_paths, by_path);
}

SwitchFault ring_fault(const SwitchInputs& inputs, const Ring& ring) {
  SwitchFault fault;
  fault.place = SwitchPlace::fabric;
  fault.certain = ring.tries.twice_below(least_gbs(inputs, ring));
  const std::size_t count = std::min(most_example_nodes, ring.nodes.size());
  for (std::size_t at = 0; at < count; ++at) fault.example_nodes.push_back(ring.nodes[at * ring.nodes.size() / count]);
  const std::string all = "all " + counted(ring.nodes.size(), "healthy node") + " together";
  fault.remedy = "Run one " + std::string(traits_of(inputs.testbed.collective).words) + " on " + all + ".";
  if (ring.tries.conclusive.empty()) {
    fault.message = "no trial gave a conclusive result for " + all;
    if (ring.tries.best_gbs)
      fault.message += ": they reached " + in_gbs(*ring.tries.best_gbs) + ", but the CPU set that figure";
    return fault;
  }
  fault.busbw_gbs = ring.tries.best_gbs;
  fault.expected_gbs = healthy_ring_gbs(inputs, ring);
  fault.message = all + " " + outcome(fault.busbw_gbs) + " in " + counted(ring.tries.conclusive.size(), "trial") +
                  ", while a healthy pair reaches " + in_gbs(inputs.classes.level->typical_gbs);
  if (inputs.testbed.share_of_pair(ring.nodes.size()) < 1)
    fault.message += ", so this many nodes should reach " + in_gbs(*fault.expected_gbs);
  if (inputs.testbed.floor_gbs) fault.message += " and the floor is " + in_gbs(ring_floor_gbs(inputs, ring));
  if (!fault.certain) return fault;
  fault.remedy = inputs.layout.switches.empty()
                     ? "Repeat the search with --topology, so that it can test each uplink and name the slow one."
                     : "Check routing, congestion control and the switches' drop and pause counters under load.";
  return fault;
}

Faults faults_of_pairs(const SwitchInputs& inputs) {
  Faults faults;
  if (inputs.testbed.tests_rails) judge_rails(inputs, faults);
  if (inputs.testbed.tests_uplinks) judge_crossings(inputs, faults);
  return faults;
}

// Rings that would share a leaf's uplink run in different rounds.
Round plan_rings(const SwitchInputs& inputs) {
  const Faults faults = faults_of_pairs(inputs);
  Round round;
  std::set<std::size_t> taken;
  for (const Ring& ring : rings_of(inputs)) {
    if (!ring.tries.needs_another(least_gbs(inputs, ring)) || is_explained(inputs, ring, faults)) continue;
    std::set<std::size_t> uplinks;
    for (const Node node : ring.nodes) uplinks.insert(inputs.testbed.nodes[node].leaf);
    if (uplinks.size() == 1) uplinks.clear();
    if (std::ranges::any_of(uplinks, [&](std::size_t leaf) { return taken.contains(leaf); })) continue;
    taken.merge(uplinks);
    round.push_back({TrialPurpose::together, ring.nodes, std::nullopt});
  }
  return round;
}

}  // namespace

Round plan_switch_round(const Testbed& testbed, const Layout& layout, const Classes& classes,
                        const Readings& readings) {
  const SwitchInputs inputs{testbed, layout, classes, readings};
  RoundBuilder builder{.busy_nodes = std::vector<bool>(testbed.nodes.size())};
  if (testbed.tests_uplinks) plan_crossings(inputs, builder);
  if (testbed.tests_rails) plan_rails(inputs, builder);
  return builder.round.empty() ? plan_rings(inputs) : builder.round;
}

std::vector<SwitchFault> judge_switches(const Testbed& testbed, const Layout& layout, const Classes& classes,
                                        const Readings& readings) {
  const SwitchInputs inputs{testbed, layout, classes, readings};
  const Faults of_pairs = faults_of_pairs(inputs);
  Faults faults = of_pairs;
  for (const Ring& ring : rings_of(inputs)) {
    if (ring.tries.reaches(least_gbs(inputs, ring)) || is_explained(inputs, ring, of_pairs)) continue;
    faults.push_back(ring_fault(inputs, ring));
  }
  return faults;
}

}  // namespace fabricgate::workflow::search
