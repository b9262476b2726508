// Pairs that could overturn the classes: the few rounds that class the nodes can mislead in three ways.
#include <map>
#include <set>

#include "workflow/localize/nodes/islands.hpp"
#include "workflow/localize/nodes/scarce.hpp"

namespace fabricgate::workflow::search {
namespace {

constexpr std::size_t most_cross_check_rounds = 32;
constexpr std::size_t most_mixed_rounds = 16;  // leaves rounds for classing what they show
constexpr std::size_t small_fleet = 32;
constexpr std::size_t middling_fleet = 128;
constexpr std::size_t most_peers = 2;  // in more than a handful of nodes
constexpr std::size_t cross_check_reach = 64;
constexpr double shallow_share = 0.55;  // of the level; noise takes no node below it twice
constexpr std::size_t confirming_strikes = 6;

using Nodes = std::vector<Node>;  // in order
using Pairs = std::vector<std::pair<Node, Node>>;

// Looks at no more than `reach` places on each side.
template <class Test>
std::optional<Node> nearest(const Nodes& nodes, Node node, std::size_t reach, Test fits) {
  const auto start = static_cast<std::size_t>(std::ranges::lower_bound(nodes, node) - nodes.begin());
  for (std::size_t step = 0; step <= 2 * std::min(reach, nodes.size()); ++step) {
    const std::size_t place = step % 2 == 1 ? start + (step + 1) / 2 : start - step / 2;
    if (place < nodes.size() && nodes[place] != node && fits(nodes[place])) return nodes[place];
  }
  return std::nullopt;
}

class Checker {
 public:
  Checker(const Field& field, const Readings& readings)
      : field_(field), readings_(readings), evidence_(field, readings), busy_(field.members.size()) {}

  Round plan() {
    if (!evidence_.yardstick || evidence_.rounds >= most_cross_check_rounds) return {};
    std::map<std::size_t, Nodes> domains;
    for (Node node = 0; node < busy_.size(); ++node) {
      if (field_.members[node].present) domains[field_.members[node].domain].push_back(node);
    }
    for (const auto& [domain, nodes] : domains) {
      if (evidence_.all_slow || !shows_contrast(nodes)) {
        mix(nodes);
        continue;
      }
      if (evidence_.group_of(nodes.front()).whole_domain) pair_suspects(nodes);
      if (busy_.size() <= small_fleet) confirm_shallow_blame(nodes);
    }
    return std::move(round_);
  }

 private:
  const Record& record(Node node) const { return evidence_.records[node]; }

  bool pair(Node node, std::optional<Node> partner) {
    if (!partner || busy_[node] || busy_[*partner]) return false;
    busy_[node] = busy_[*partner] = true;
    round_.push_back({TrialPurpose::node, {std::min(node, *partner), std::max(node, *partner)}, std::nullopt});
    return true;
  }

  bool shows_contrast(const Nodes& nodes) const {
    const auto slower = [&](const Meeting& met) { return met.gross && met.gbs < evidence_.yardstick->fleet_bound_gbs; };
    return std::ranges::any_of(
        nodes, [&](Node node) { return record(node).health == Health::faulty || record(node).count(slower) > 0; });
  }

  static bool is_wide(std::size_t pairs, const Nodes& nodes) { return 6 * pairs >= nodes.size(); }

  std::size_t wide_rounds(const Nodes& nodes) const {
    std::map<int, std::size_t> ends;
    for (const Node node : nodes) {
      for (const Meeting& met : record(node).meetings) ++ends[readings_[met.reading].round];
    }
    return static_cast<std::size_t>(
        std::ranges::count_if(ends, [&](const auto& round) { return is_wide(round.second / 2, nodes); }));
  }

  // Beyond a handful, with the rounds that classed them. The larger the fleet, the less likely is a slow node in every
  // pair, and a floor that is cleared leaves no slow node to find.
  std::size_t wide_rounds_wanted(std::size_t nodes) const {
    const std::size_t further = nodes <= small_fleet ? 4 : nodes <= middling_fleet ? 2 : 1;
    if (evidence_.all_slow) return 2 + busy_.size() % 2 + std::max<std::size_t>(further, 2);
    return nodes > small_fleet && evidence_.yardstick->clears_floor ? 0 : 2 + further;
  }

  // Readings are alike too if every pair has held a slow node. Only two fast nodes that meet can show that.
  void mix(const Nodes& nodes) {
    const bool all_pairs = nodes.size() <= handful;
    if (evidence_.rounds >= most_mixed_rounds) return;
    if (!all_pairs && wide_rounds(nodes) >= wide_rounds_wanted(nodes.size())) return;
    Pairs best;
    for (std::size_t start = 0; start < (all_pairs ? nodes.size() : 1); ++start) {
      Nodes order = nodes;
      std::ranges::rotate(order, order.begin() + static_cast<std::ptrdiff_t>(start));
      std::ranges::stable_sort(order, {}, [&](Node node) { return record(node).meetings.size(); });
      if (Pairs pairs = strangers(nodes, order); pairs.size() > best.size()) best = std::move(pairs);
    }
    if (!all_pairs && !is_wide(best.size(), nodes)) return;
    for (const auto& [first, second] : best) pair(first, second);
  }

  // Under one leaf if they can be. Two pairs on one uplink could fail for that alone, so they share one only when no
  // node has a pass to lose.
  Pairs strangers(const Nodes& nodes, const Nodes& order) const {
    Pairs pairs;
    std::set<Node> taken;
    std::set<std::size_t> uplinks;
    for (const bool across : {false, true}) {
      for (const Node node : order) {
        const auto is_free = [&](Node end) {
          return !taken.contains(end) && !uplinks.contains(record(end).group) &&
                 record(end).passes + record(end).failures > 0;
        };
        if (!is_free(node)) continue;
        const auto partner = nearest(across ? nodes : evidence_.group_of(node).nodes, node, cross_check_reach,
                                     [&](Node other) { return is_free(other) && record(node).times_met(other) == 0; });
        if (!partner) continue;
        taken.insert({node, *partner});
        if (across && !evidence_.all_slow) uplinks.insert({record(node).group, record(*partner).group});
        pairs.emplace_back(node, *partner);
      }
    }
    return pairs;
  }

  // Nodes behind one slow link all fail at its rate.
  bool fail_alike(Node node, Node other) const {
    const auto tells = [](const Meeting& met) { return met.strike || met.on_path; };
    return record(node).count([&](const Meeting& own) {
      const auto same = [&](const Meeting& met) { return tells(met) && alike(met.gbs, own.gbs); };
      return tells(own) && record(other).count(same) > 0;
    }) > 0;
  }

  // So that a pass would not be luck, which among many suspects some would have.
  bool is_far_below(Node node) const {
    const double gbs = evidence_.yardstick->level.slow_below_gbs - evidence_.yardstick->chance_gbs;
    return record(node).count([&](const Meeting& met) { return met.strike && met.gbs > std::max(gbs, 0.0); }) == 0;
  }

  // With no topology, suspects may be sound nodes behind one slow link, wherever their names put them.
  void pair_suspects(const Nodes& nodes) {
    Nodes suspects;
    Nodes peers;
    for (const Node node : nodes) {
      const Record& own = record(node);
      const bool on_path = own.count([](const Meeting& met) { return met.on_path; }) > 0;
      const bool suspect = own.health != Health::healthy && (own.strikes > 0 || on_path) &&
                           (nodes.size() <= handful || is_far_below(node));
      if (suspect) suspects.push_back(node);
      if (suspect || on_path) peers.push_back(node);
    }
    const auto is_peer = [&](Node node, Node other) {
      return std::ranges::binary_search(peers, other) && fail_alike(node, other);
    };
    for (const Node node : suspects) repeat_pass(node);
    for (const Node node : suspects) {
      const auto tried = record(node).count([&](const Meeting& met) { return is_peer(node, met.partner); });
      if (busy_[node] || (nodes.size() > handful && tried >= most_peers)) continue;
      pair(node, nearest(peers, node, cross_check_reach, [&](Node other) {
             return !busy_[other] && record(node).times_met(other) == 0 && fail_alike(node, other);
           }));
    }
    if (nodes.size() <= small_fleet) try_other_islands(nodes, suspects);
  }

  // A pass clears a suspect only if it is repeated, and after the failures began.
  void repeat_pass(Node node) {
    const Record& own = record(node);
    const auto first_failure = std::ranges::find_if(own.meetings, &Meeting::failed);
    repeat(node, [&](const Meeting& met) {
      const auto is_same = [&](const Meeting& other) { return other.partner == met.partner; };
      return met.outcome == Outcome::passed &&
             (own.times_met(met.partner) == 1 || std::none_of(first_failure, own.meetings.end(), is_same));
    });
  }

  // Or it is a suspect's good partners that are behind one, if no pass joins them to the other good nodes.
  void try_other_islands(const Nodes& nodes, const Nodes& suspects) {
    const Nodes islands = islands_of(evidence_.records);
    for (const Node node : suspects) {
      std::set<Node> tried;
      for (const Meeting& met : record(node).meetings) {
        if (record(met.partner).promising) tried.insert(islands[met.partner]);
      }
      if (tried.size() > most_peers) continue;
      pair(node, nearest(nodes, node, nodes.size(), [&](Node other) {
             return !busy_[other] && record(other).good && !tried.contains(islands[other]);
           }));
    }
  }

  // A few readings can understate the noise. The suspect runs again, and so do sound pairs, which show the noise.
  void confirm_shallow_blame(const Nodes& nodes) {
    const double shallow_gbs = shallow_share * evidence_.yardstick->level.typical_gbs;
    Nodes suspects;
    std::size_t passes = 0;  // two for each sound run
    for (const Node node : nodes) passes += record(node).passes;
    for (const Node node : nodes) {
      const Record& own = record(node);
      const auto deep = own.count([&](const Meeting& met) { return met.strike && met.gbs < shallow_gbs; });
      if (own.health != Health::faulty || deep >= 2 || own.unsure >= confirming_strikes) continue;
      if (std::min(own.strikes / (1 + own.passes), passes / 2) < confirming_strikes) suspects.push_back(node);
    }
    // Three nodes have room for only one of the two, so they take turns.
    const auto is_ahead = [&](Node node) { return 2 * record(node).strikes > passes; };
    if (std::ranges::any_of(suspects, is_ahead)) repeat_sound_pairs(nodes);
    for (const Node node : suspects) repeat(node, [&](const Meeting& met) { return evidence_.accuses(met); });
    if (!suspects.empty()) repeat_sound_pairs(nodes);
  }

  void repeat_sound_pairs(const Nodes& nodes) {
    for (const Node node : nodes) {
      repeat(node, [&](const Meeting& met) {
        return met.outcome == Outcome::passed && record(met.partner).group == record(node).group;
      });
    }
  }

  // With the partner that it has met least, of those that fit. A new partner could be beyond a slow link.
  template <class Test>
  void repeat(Node node, Test fits) {
    const Record& own = record(node);
    std::optional<Node> partner;
    for (const Meeting& met : own.meetings) {
      if (!fits(met) || busy_[met.partner] || !field_.members[met.partner].present) continue;
      if (!partner || own.times_met(met.partner) < own.times_met(*partner)) partner = met.partner;
    }
    pair(node, partner);
  }

  const Field& field_;
  const Readings& readings_;
  Evidence evidence_;
  std::vector<bool> busy_;
  Round round_;
};

}  // namespace

Round plan_cross_check(const Field& field, const Readings& readings) {
  return Checker(field, readings).plan();
}

}  // namespace fabricgate::workflow::search
