#include "workflow/localize/nodes/pair_history.hpp"

#include <cmath>
#include <map>
#include <numeric>
#include <set>

namespace fabricgate::workflow::search {
namespace {

// In an odd-sized fleet up to this size, every pair of the first two rounds can include one of two slow nodes.
constexpr std::size_t tiny_fleet_max = 5;
constexpr std::size_t peers_in_reach = 8;     // how many neighbours to search, which bounds the planning time
constexpr double same_rate_deviations = 4.5;  // rates closer than this many deviations of noise count as equal

bool is_node_pair(const Reading& reading) {
  return reading.trial.purpose == TrialPurpose::node && reading.trial.nodes.size() == 2;
}

Outcome outcome_of(const Reading& reading, const std::optional<Thresholds>& thresholds) {
  if (reading.ending == TrialOutcome::failed) return Outcome::error;
  if (reading.ending == TrialOutcome::unsure || !std::isfinite(reading.busbw_gbs)) return Outcome::unsure;
  if (reading.busbw_gbs <= 0) return Outcome::error;
  if (reading.busbw_gbs >= thresholds->level.slow_below_gbs) return Outcome::passed;
  return reading.can_blame() ? Outcome::slow : Outcome::unsure;
}

bool has_rate(const Reading& reading) {
  return reading.ending == TrialOutcome::measured && std::isfinite(reading.busbw_gbs) && reading.busbw_gbs > 0;
}

}  // namespace

PairHistory::PairHistory(const Testbed& testbed, const Readings& readings)
    : records(testbed.nodes.size()), floor_gbs_(testbed.floor_gbs) {
  form_groups(testbed);
  gather(testbed, readings);
  // Two nodes are too few to call the whole fleet slow, because either one may be at fault.
  const auto measured =
      std::ranges::count_if(records, [](const NodeRecord& record) { return record.best_gbs.has_value(); });
  all_slow = measured > 2 && thresholds->under_floor &&
             std::ranges::none_of(records, [](const NodeRecord& record) { return record.passes >= 2; });
  islands = Islands(records, groups);
  if (all_slow) return;
  find_segments();
  find_likely_good();
  for (Node node = 0; node < records.size(); ++node) count_own_failures(node);
  for (Node node = 0; node < records.size(); ++node) {
    NodeRecord& record = records[node];
    std::set<Node> confirming_partners;
    for (const auto& run : record.runs) {
      if (confirms_fault(run)) confirming_partners.insert(run.partner);
    }
    record.confirming_partners = confirming_partners.size();
    if (is_faulty(node)) record.health = Health::faulty;
  }
  for (LeafGroup& group : groups) {
    for (const Node node : group.nodes) {
      NodeRecord& record = records[node];
      if (record.good && (record.passes >= 2 || one_pass_is_enough(node))) record.health = Health::healthy;
    }
    group.failing = !group.nodes.empty() && std::ranges::all_of(group.nodes, [&](Node node) {
      const auto with_good_outsider = [&](const PairRun& run) {
        const NodeRecord& partner = records[run.partner];
        return run.failed() && partner.good && partner.group != records[node].group;
      };
      return !group.uplink_passed && records[node].passes == 0 && records[node].health != Health::faulty &&
             records[node].count(with_good_outsider) > 0;
    });
  }
}

void PairHistory::form_groups(const Testbed& testbed) {
  std::map<std::pair<std::size_t, std::size_t>, std::size_t> places;
  for (const auto& info : testbed.nodes) places.try_emplace({info.domain, info.leaf});
  for (auto& [key, place] : places) {
    place = groups.size();
    LeafGroup& group = groups.emplace_back();
    std::tie(group.domain, group.leaf) = key;
    if (place > 0 && groups[place - 1].domain == group.domain)
      group.whole_domain = groups[place - 1].whole_domain = false;
  }
  for (Node node = 0; node < records.size(); ++node) {
    const NodeInfo& info = testbed.nodes[node];
    records[node].group = places.at({info.domain, info.leaf});
    if (info.present) groups[records[node].group].nodes.push_back(node);
  }
}

void PairHistory::gather(const Testbed& testbed, const Readings& readings) {
  std::vector<PairRate> rates;
  std::vector<std::size_t> counts(records.size());
  std::set<int> seen_rounds;
  for (const auto& reading : readings) {
    if (!is_node_pair(reading)) continue;
    for (const Node node : reading.trial.nodes) ++counts.at(node);
    seen_rounds.insert(reading.round);
    if (has_rate(reading)) rates.push_back({reading.trial.nodes[0], reading.trial.nodes[1], reading.busbw_gbs});
  }
  rounds = seen_rounds.size();
  thresholds = find_thresholds(testbed, rates);

  runs_.resize(std::accumulate(counts.begin(), counts.end(), std::size_t{0}));
  for (std::size_t node = 0, start = 0; node < records.size(); start += counts[node++]) {
    records[node].runs = std::span(runs_).subspan(start, 0);
  }
  for (std::size_t index = 0; index < readings.size(); ++index) {
    const Reading& reading = readings[index];
    if (!is_node_pair(reading)) continue;
    const Outcome outcome = outcome_of(reading, thresholds);
    const bool slowed_by_cpu = has_rate(reading) && outcome == Outcome::unsure;
    const double gbs = has_rate(reading) && !slowed_by_cpu ? reading.busbw_gbs : 0;
    const bool severe = outcome == Outcome::error ||
                        (outcome == Outcome::slow && thresholds->level.typical_gbs - gbs >= thresholds->chance_gbs);
    for (const std::size_t side : {0U, 1U}) {
      add(reading.trial.nodes[side], {.partner = reading.trial.nodes[1 - side],
                                      .reading = index,
                                      .outcome = outcome,
                                      .gbs = gbs,
                                      .severe = severe,
                                      .slowed_by_cpu = slowed_by_cpu});
    }
  }
}

void PairHistory::add(Node node, const PairRun& run) {
  NodeRecord& record = records[node];
  record.runs = {record.runs.data(), record.runs.size() + 1};
  record.runs.back() = run;
  if (run.gbs > 0) record.best_gbs = std::max(record.best_gbs.value_or(0), run.gbs);
  if (run.outcome == Outcome::passed) {
    ++record.passes;
    record.clear_pass = record.clear_pass || run.gbs >= thresholds->clear_pass_gbs;
  } else {
    ++(run.failed() ? record.failures : record.unsure);
  }
}

// A pass shows that the links between the two nodes work. Sets NodeRecord::segment and LeafGroup::uplink_passed.
void PairHistory::find_segments() {
  Node reach = 0;
  for (Node node = 0; node < records.size(); ++node) {
    NodeRecord& record = records[node];
    record.segment = node > 0 && reach >= node ? records[node - 1].segment : node;
    for (const auto& run : record.runs) {
      if (run.outcome != Outcome::passed) continue;
      reach = std::max(reach, run.partner);
      if (records[run.partner].group != record.group) groups[record.group].uplink_passed = true;
    }
  }
}

bool PairHistory::path_is_proven(Node node, Node partner) const {
  return records[node].group == records[partner].group ||
         (group_of(node).uplink_passed && group_of(partner).uplink_passed);
}

// Whether the path between two nodes explains their failures. Both must have passed with others since the pair first
// failed; otherwise one of them may have broken during the search.
bool PairHistory::is_path_fault(Node node, Node partner) const {
  std::size_t failures = 0;
  std::size_t first = 0;
  for (const auto& run : records[node].runs) {
    if (run.partner != partner) continue;
    if (run.outcome == Outcome::passed) return false;
    if (run.severe && failures++ == 0) first = run.reading;
  }
  const auto passed_since = [&](const PairRun& run) { return run.outcome == Outcome::passed && run.reading > first; };
  return failures >= 2 && std::ranges::all_of(std::array{node, partner}, [&](Node end) {
           return records[end].passes >= 2 && records[end].count(passed_since) > 0;
         });
}

void PairHistory::find_likely_good() {
  for (Node node = 0; node < records.size(); ++node) {
    NodeRecord& record = records[node];
    std::set<Node> failed_with;
    for (auto& run : record.runs) {
      if (!run.failed()) continue;
      run.path_fault = islands.are_apart(node, run.partner);
      if (run.path_fault || !record.has_passed_well() || !records[run.partner].has_passed_well()) continue;
      run.path_fault = is_path_fault(node, run.partner);
      if (!run.path_fault && path_is_proven(node, run.partner)) failed_with.insert(run.partner);
    }
    record.likely_good = record.has_passed_well() && failed_with.size() <= record.passes;
  }
  for (LeafGroup& group : groups) {
    std::ranges::copy_if(group.nodes, std::back_inserter(group.likely_good),
                         [&](Node node) { return records[node].likely_good; });
  }
}

// A failure counts against a node if the partner is likely good, and neither the path nor an uplink can explain it.
void PairHistory::count_own_failures(Node node) {
  NodeRecord& record = records[node];
  std::size_t severe = 0;
  for (auto& run : record.runs) {
    run.own_failure =
        run.failed() && !run.path_fault && records[run.partner].likely_good && path_is_proven(node, run.partner);
    if (!run.own_failure) continue;
    ++record.own_failures;
    if (run.severe) ++severe;
  }
  record.good = record.likely_good && record.passes > record.own_failures + severe;
}

std::optional<UntestedSide> PairHistory::untested_side(Node node) const {
  const NodeRecord& record = records[node];
  const LeafGroup& group = group_of(node);
  if (!group.whole_domain) return std::nullopt;
  const PairRun* closest = nullptr;
  for (const auto& run : record.runs) {
    if (!run.own_failure) continue;
    if (records[run.partner].segment == record.segment) return std::nullopt;
    const bool below = run.partner < node;
    if (closest != nullptr && (closest->partner < node) != below) return std::nullopt;
    if (closest == nullptr || (run.partner > closest->partner) == below) closest = &run;
  }
  if (closest == nullptr) return std::nullopt;
  const bool above = closest->partner < node;
  if (!group.likely_good.empty() && (above ? group.likely_good.back() > node : group.likely_good.front() < node)) {
    return UntestedSide{above, std::nullopt};
  }
  const auto peer = peer_behind_link(node, *closest);
  return peer ? std::optional(UntestedSide{above, peer}) : std::nullopt;
}

// Finds a nearby node that may be behind the same slow link as `node`. Such nodes all run at the link's rate with the
// rest of the fleet, but pass with each other.
std::optional<Node> PairHistory::peer_behind_link(Node node, const PairRun& nearest_failure) const {
  const NodeRecord& record = records[node];
  const auto& nodes = group_of(node).nodes;
  const bool above = nearest_failure.partner < node;
  const double noise = thresholds->level.deviation_gbs / thresholds->level.typical_gbs;
  const auto at_same_rate = [&](const PairRun& run) {
    return std::abs(run.gbs - nearest_failure.gbs) <=
           std::max(same_rate, same_rate_deviations * noise) * nearest_failure.gbs;
  };
  const auto as_slow = [&](const PairRun& run) { return run.own_failure && at_same_rate(run); };
  const auto start = static_cast<std::size_t>(std::ranges::lower_bound(nodes, node) - nodes.begin());
  bool failed_with_slow_peer = false;
  for (std::size_t step = 1; step <= 2 * peers_in_reach; ++step) {
    const std::size_t place = step % 2 == 0 ? start + step / 2 : start - (step + 1) / 2;
    if (place >= nodes.size()) continue;
    const Node peer = nodes[place];
    const NodeRecord& other = records[peer];
    const std::size_t beyond = records[nearest_failure.partner].segment;
    if (above ? other.segment <= beyond : other.segment >= beyond) continue;
    const auto failed_with_peer = [&](const PairRun& run) { return run.partner == peer && run.failed(); };
    const auto as_slow_with_peer = [&](const PairRun& run) { return failed_with_peer(run) && at_same_rate(run); };
    if (record.count(failed_with_peer) > 0) {
      failed_with_slow_peer =
          failed_with_slow_peer || (other.count(as_slow) > 0 && record.count(as_slow_with_peer) > 0);
    } else if (other.has_passed_well() || (!failed_with_slow_peer && other.count(as_slow) > 0)) {
      return peer;
    }
  }
  return std::nullopt;
}

// Whether the failures that count against the node, taken together, are too slow to be explained by noise, or by a
// comparison with a few unusually fast nodes.
bool PairHistory::beyond_chance(const NodeRecord& record) const {
  double count = 0;
  double shortfall = 0;
  double highest = 0;
  for (const auto& run : record.runs) {
    if (!run.own_failure) continue;
    ++count;
    shortfall += thresholds->level.typical_gbs - run.gbs;
    highest = std::max(highest, run.gbs);
  }
  if (highest == 0) return true;
  const bool below_fleet = thresholds->of_majority && highest < thresholds->fleet_bound_gbs;
  const bool below_floor =
      floor_gbs_ && highest < *floor_gbs_ && (thresholds->clears_floor || highest < thresholds->fleet_bound_gbs);
  return (below_fleet || below_floor) && shortfall / std::sqrt(count) >= thresholds->chance_gbs;
}

bool PairHistory::is_faulty(Node node) const {
  const NodeRecord& record = records[node];
  return record.confirming_partners >= 2 && record.confirming_partners > record.passes && beyond_chance(record) &&
         !untested_side(node) && !islands.has_untested_group(node, record.group);
}

// One pass is enough for a node that had no chance of a second: it sat out a round, or its partner was faulty.
bool PairHistory::one_pass_is_enough(Node node) const {
  const NodeRecord& record = records[node];
  const LeafGroup& group = group_of(node);
  if (rounds < 2 || record.unsure > 0) return false;
  if (record.failures == 0) return floor_gbs_ || !group.whole_domain || group.nodes.size() > tiny_fleet_max;
  return record.failures == record.count([&](const PairRun& run) {
    return run.failed() && records[run.partner].health == Health::faulty;
  });
}

}  // namespace fabricgate::workflow::search
