#include "workflow/localize/nodes/evidence.hpp"

#include <cmath>
#include <map>
#include <numeric>
#include <set>

#include "workflow/localize/nodes/islands.hpp"

namespace fabricgate::workflow::search {
namespace {

// In an odd fleet up to this size, one or two slow nodes can be in every pair of the first two rounds.
constexpr std::size_t tiny_fleet = 5;
constexpr std::size_t peers_in_reach = 8;

bool is_node_pair(const Reading& reading) {
  return reading.trial.purpose == TrialPurpose::node && reading.trial.nodes.size() == 2;
}

Outcome outcome_of(const Reading& reading, const std::optional<Yardstick>& yardstick) {
  if (reading.ending == TrialOutcome::failed) return Outcome::broke;
  if (reading.ending == TrialOutcome::unsure || !std::isfinite(reading.busbw_gbs)) return Outcome::unsure;
  if (reading.busbw_gbs <= 0) return Outcome::broke;
  return reading.busbw_gbs < yardstick->level.slow_below_gbs ? Outcome::slow : Outcome::passed;
}

bool has_rate(const Reading& reading) {
  return reading.ending == TrialOutcome::measured && std::isfinite(reading.busbw_gbs) && reading.busbw_gbs > 0;
}

}  // namespace

Evidence::Evidence(const Field& field, const Readings& readings)
    : records(field.members.size()), floor_gbs_(field.floor_gbs) {
  form_groups(field);
  gather(field, readings);
  // One slow pair is no fleet: either of its nodes may be at fault.
  const auto measured =
      std::ranges::count_if(records, [](const Record& record) { return record.best_gbs.has_value(); });
  all_slow = measured > 2 && yardstick->under_floor &&
             std::ranges::none_of(records, [](const Record& record) { return record.passes >= 2; });
  if (all_slow) return;
  trace_passes();
  find_cuts();
  mark_island_crossings(records, groups);
  find_promising();
  for (Node node = 0; node < records.size(); ++node) count_strikes(node);
  for (Node node = 0; node < records.size(); ++node) {
    Record& record = records[node];
    std::set<Node> accusers;
    for (const auto& meeting : record.meetings) {
      if (accuses(meeting)) accusers.insert(meeting.partner);
    }
    record.accusers = accusers.size();
    if (is_faulty(node)) record.health = Health::faulty;
  }
  for (Group& group : groups) {
    for (const Node node : group.nodes) {
      Record& record = records[node];
      if (record.good && (record.passes >= 2 || one_pass_is_enough(node))) record.health = Health::healthy;
    }
    group.failing = !group.nodes.empty() && std::ranges::all_of(group.nodes, [&](Node node) {
      const auto with_good_outsider = [&](const Meeting& meeting) {
        const Record& partner = records[meeting.partner];
        return meeting.failed() && partner.good && partner.group != records[node].group;
      };
      return !group.way_out && records[node].passes == 0 && records[node].health != Health::faulty &&
             records[node].count(with_good_outsider) > 0;
    });
  }
}

void Evidence::form_groups(const Field& field) {
  std::map<std::pair<std::size_t, std::size_t>, std::size_t> places;
  for (const auto& member : field.members) places.try_emplace({member.domain, member.leaf});
  for (auto& [key, place] : places) {
    place = groups.size();
    Group& group = groups.emplace_back();
    std::tie(group.domain, group.leaf) = key;
    if (place > 0 && groups[place - 1].domain == group.domain)
      group.whole_domain = groups[place - 1].whole_domain = false;
  }
  for (Node node = 0; node < records.size(); ++node) {
    const Member& member = field.members[node];
    records[node].group = places.at({member.domain, member.leaf});
    if (member.present) groups[records[node].group].nodes.push_back(node);
  }
}

void Evidence::gather(const Field& field, const Readings& readings) {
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
  yardstick = find_yardstick(field, rates);

  meetings_.resize(std::accumulate(counts.begin(), counts.end(), std::size_t{0}));
  for (std::size_t node = 0, start = 0; node < records.size(); start += counts[node++]) {
    records[node].meetings = std::span(meetings_).subspan(start, 0);
  }
  for (std::size_t index = 0; index < readings.size(); ++index) {
    const Reading& reading = readings[index];
    if (!is_node_pair(reading)) continue;
    const Outcome outcome = outcome_of(reading, yardstick);
    const double gbs = has_rate(reading) ? reading.busbw_gbs : 0;
    const bool gross = outcome == Outcome::broke ||
                       (outcome == Outcome::slow && yardstick->level.typical_gbs - gbs >= yardstick->chance_gbs);
    add(reading.trial.nodes[0], {reading.trial.nodes[1], index, outcome, gbs, gross});
    add(reading.trial.nodes[1], {reading.trial.nodes[0], index, outcome, gbs, gross});
  }
}

void Evidence::add(Node node, const Meeting& meeting) {
  Record& record = records[node];
  record.meetings = {record.meetings.data(), record.meetings.size() + 1};
  record.meetings.back() = meeting;
  if (meeting.gbs > 0) record.best_gbs = std::max(record.best_gbs.value_or(0), meeting.gbs);
  if (meeting.outcome == Outcome::passed) {
    ++record.passes;
    record.clear_pass = record.clear_pass || meeting.gbs >= yardstick->clear_pass_gbs;
  } else {
    ++(meeting.failed() ? record.failures : record.unsure);
  }
}

// A passing pair vouches for what lies between its nodes.
void Evidence::trace_passes() {
  Node reach = 0;
  for (Node node = 0; node < records.size(); ++node) {
    Record& record = records[node];
    record.stretch = node > 0 && reach >= node ? records[node - 1].stretch : node;
    for (const auto& meeting : record.meetings) {
      if (meeting.outcome != Outcome::passed) continue;
      reach = std::max(reach, meeting.partner);
      if (records[meeting.partner].group != record.group) groups[record.group].way_out = true;
    }
  }
}

void Evidence::find_cuts() {
  std::vector<std::pair<Node, Node>> spans;
  for (Node node = 0; node < records.size(); ++node) {
    if (!records[node].has_passed_well()) continue;
    for (const auto& meeting : records[node].meetings) {
      if (meeting.gross && meeting.partner > node && records[meeting.partner].has_passed_well()) {
        spans.emplace_back(node, meeting.partner);
      }
    }
  }
  const auto mark = [&](Node node, Node partner) {
    for (auto& meeting : records[node].meetings) meeting.over_cut |= meeting.gross && meeting.partner == partner;
  };
  for (std::size_t one = 0; one < spans.size(); ++one) {
    for (std::size_t other = one + 1; other < std::min(spans.size(), one + peers_in_reach); ++other) {
      const Node low = spans[other].first;
      const Node high = std::min(spans[one].second, spans[other].second);
      const bool disjoint = spans[one].first != low && spans[one].second != spans[other].second;
      if (!disjoint || low >= high || records[low].stretch == records[high].stretch) continue;
      for (const auto& [first, second] : {spans[one], spans[other]}) {
        mark(first, second);
        mark(second, first);
      }
    }
  }
}

bool Evidence::path_is_proven(Node node, Node partner) const {
  return records[node].group == records[partner].group || (group_of(node).way_out && group_of(partner).way_out);
}

// Each must have passed since the pair first failed, or it may simply have broken down.
bool Evidence::is_path(Node node, Node partner) const {
  std::size_t failures = 0;
  std::size_t first = 0;
  for (const auto& meeting : records[node].meetings) {
    if (meeting.partner != partner) continue;
    if (meeting.outcome == Outcome::passed) return false;
    if (meeting.gross && failures++ == 0) first = meeting.reading;
    if (meeting.over_cut) ++failures;
  }
  const auto passed_since = [&](const Meeting& meeting) {
    return meeting.outcome == Outcome::passed && meeting.reading > first;
  };
  return failures >= 2 && std::ranges::all_of(std::array{node, partner}, [&](Node end) {
           return records[end].passes >= 2 && records[end].count(passed_since) > 0;
         });
}

void Evidence::find_promising() {
  for (Node node = 0; node < records.size(); ++node) {
    Record& record = records[node];
    if (!record.has_passed_well()) continue;
    std::set<Node> failed_with;
    for (auto& meeting : record.meetings) {
      if (!meeting.failed() || !records[meeting.partner].has_passed_well()) continue;
      meeting.on_path = meeting.on_path || is_path(node, meeting.partner);
      if (!meeting.on_path && !meeting.over_cut && path_is_proven(node, meeting.partner))
        failed_with.insert(meeting.partner);
    }
    record.promising = failed_with.size() <= record.passes;
  }
  for (Group& group : groups) {
    std::ranges::copy_if(group.nodes, std::back_inserter(group.promising),
                         [&](Node node) { return records[node].promising; });
  }
}

void Evidence::count_strikes(Node node) {
  Record& record = records[node];
  std::size_t gross = 0;
  for (auto& meeting : record.meetings) {
    meeting.strike = meeting.failed() && !meeting.on_path && records[meeting.partner].promising &&
                     path_is_proven(node, meeting.partner);
    if (!meeting.strike) continue;
    ++record.strikes;
    if (meeting.gross) ++gross;
  }
  record.good = record.promising && record.passes > record.strikes + gross;
}

std::optional<OpenSide> Evidence::open_side(Node node) const {
  const Record& record = records[node];
  const Group& group = group_of(node);
  if (!group.whole_domain) return std::nullopt;
  const Meeting* closest = nullptr;
  for (const auto& meeting : record.meetings) {
    if (!meeting.strike) continue;
    if (records[meeting.partner].stretch == record.stretch) return std::nullopt;
    const bool below = meeting.partner < node;
    if (closest != nullptr && (closest->partner < node) != below) return std::nullopt;
    if (closest == nullptr || (meeting.partner > closest->partner) == below) closest = &meeting;
  }
  if (closest == nullptr) return std::nullopt;
  const bool above = closest->partner < node;
  if (!group.promising.empty() && (above ? group.promising.back() > node : group.promising.front() < node)) {
    return OpenSide{above, std::nullopt};
  }
  const auto peer = peer_behind_link(node, *closest);
  return peer ? std::optional(OpenSide{above, peer}) : std::nullopt;
}

// Nodes behind one slow link are all as slow as it is with the others, and yet they pass with each other.
std::optional<Node> Evidence::peer_behind_link(Node node, const Meeting& nearest_strike) const {
  const Record& record = records[node];
  const auto& nodes = group_of(node).nodes;
  const bool above = nearest_strike.partner < node;
  const double noise = yardstick->level.deviation_gbs / yardstick->level.typical_gbs;
  const auto at_same_rate = [&](const Meeting& met) {
    return std::abs(met.gbs - nearest_strike.gbs) <= std::max(same_rate, 4.5 * noise) * nearest_strike.gbs;
  };
  const auto as_slow = [&](const Meeting& met) { return met.strike && at_same_rate(met); };
  const auto start = static_cast<std::size_t>(std::ranges::lower_bound(nodes, node) - nodes.begin());
  bool met_its_like = false;
  for (std::size_t step = 1; step <= 2 * peers_in_reach; ++step) {
    const std::size_t place = step % 2 == 0 ? start + step / 2 : start - (step + 1) / 2;
    if (place >= nodes.size()) continue;
    const Node peer = nodes[place];
    const Record& other = records[peer];
    const std::size_t beyond = records[nearest_strike.partner].stretch;
    if (above ? other.stretch <= beyond : other.stretch >= beyond) continue;
    const auto failed_with_peer = [&](const Meeting& met) { return met.partner == peer && met.failed(); };
    const auto as_slow_with_peer = [&](const Meeting& met) { return failed_with_peer(met) && at_same_rate(met); };
    if (record.count(failed_with_peer) > 0) {
      met_its_like = met_its_like || (other.count(as_slow) > 0 && record.count(as_slow_with_peer) > 0);
    } else if (other.has_passed_well() || (!met_its_like && other.count(as_slow) > 0)) {
      return peer;
    }
  }
  return std::nullopt;
}

// Whether the strikes, taken together, are more than noise or a fast minority would give a sound node.
bool Evidence::beyond_chance(const Record& record) const {
  double count = 0;
  double shortfall = 0;
  double highest = 0;
  for (const auto& meeting : record.meetings) {
    if (!meeting.strike) continue;
    ++count;
    shortfall += yardstick->level.typical_gbs - meeting.gbs;
    highest = std::max(highest, meeting.gbs);
  }
  if (highest == 0) return true;
  const bool below_fleet = yardstick->of_majority && highest < yardstick->fleet_bound_gbs;
  const bool below_floor =
      floor_gbs_ && highest < *floor_gbs_ && (yardstick->clears_floor || highest < yardstick->fleet_bound_gbs);
  return (below_fleet || below_floor) && shortfall / std::sqrt(count) >= yardstick->chance_gbs;
}

bool Evidence::is_faulty(Node node) const {
  const Record& record = records[node];
  return record.accusers >= 2 && record.accusers > record.passes && beyond_chance(record) && !open_side(node);
}

// For a node that had no chance of a second: it sat a round out, or spent it with a faulty partner.
bool Evidence::one_pass_is_enough(Node node) const {
  const Record& record = records[node];
  const Group& group = group_of(node);
  if (rounds < 2 || record.unsure > 0) return false;
  if (record.failures == 0) return floor_gbs_ || !group.whole_domain || group.nodes.size() > tiny_fleet;
  return record.failures == record.count([&](const Meeting& meeting) {
    return meeting.failed() && records[meeting.partner].health == Health::faulty;
  });
}

}  // namespace fabricgate::workflow::search
