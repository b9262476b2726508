// Plans extra pairs that could overturn the classes. The first few rounds can mislead in four ways:
// 1. Every pair included a slow node, so all readings look alike: see try_new_partners().
// 2. The suspects are healthy, but behind a slow link: see pair_suspects().
// 3. A healthy node has bad paths to all of its few partners: see try_more_partners().
// 4. Noise made a healthy node look slightly slow: see confirm_marginal_faults().
#include <map>
#include <set>

#include "workflow/localize/nodes/informative_pairs.hpp"

namespace fabricgate::workflow::search {
namespace {

constexpr std::size_t most_cross_check_rounds = 32;  // including the rounds that classified the nodes
// Limits try_new_partners(), so that some rounds remain to follow up what it finds.
constexpr std::size_t most_new_partner_rounds = 16;
constexpr std::size_t medium_fleet_max = 32;
constexpr std::size_t large_fleet_max = 128;
// In a fleet larger than `small_fleet_max`, a suspect is paired with at most this many other suspects.
constexpr std::size_t most_peers = 2;
constexpr std::size_t cross_check_reach = 64;  // how many neighbours to search on each side
constexpr double marginal_share = 0.55;        // noise never puts a node twice below this fraction of the level
constexpr std::size_t confirming_failures = 6;

using Nodes = std::vector<Node>;  // sorted by index
using Pairs = std::vector<std::pair<Node, Node>>;

// Returns the node that is nearest to `node` in name order and satisfies `fits`. Looks at no more than `reach` nodes on
// each side.
template <class Test>
std::optional<Node> nearest(const Nodes& nodes, Node node, std::size_t reach, Test fits) {
  const auto start = static_cast<std::size_t>(std::ranges::lower_bound(nodes, node) - nodes.begin());
  for (std::size_t step = 0; step <= 2 * std::min(reach, nodes.size()); ++step) {
    const std::size_t place = step % 2 == 1 ? start + (step + 1) / 2 : start - step / 2;
    if (place < nodes.size() && nodes[place] != node && fits(nodes[place])) return nodes[place];
  }
  return std::nullopt;
}

class CrossChecker {
 public:
  CrossChecker(const Testbed& testbed, const Readings& readings)
      : testbed_(testbed), readings_(readings), history_(testbed, readings), busy_(testbed.nodes.size()) {}

  Round plan() {
    if (!history_.thresholds || history_.rounds >= most_cross_check_rounds) return {};
    std::map<std::size_t, Nodes> domains;
    for (Node node = 0; node < busy_.size(); ++node) {
      if (testbed_.nodes[node].present) domains[testbed_.nodes[node].domain].push_back(node);
    }
    for (const auto& [domain, nodes] : domains) {
      if (history_.all_slow || !shows_contrast(nodes) || has_only_bad_paths(nodes)) {
        try_new_partners(nodes);
        continue;
      }
      if (history_.group_of(nodes.front()).whole_domain) pair_suspects(nodes);
      for (const Node node : nodes) try_more_partners(node);
      if (busy_.size() <= medium_fleet_max) confirm_marginal_faults(nodes);
    }
    return std::move(round_);
  }

 private:
  const NodeRecord& record(Node node) const { return history_.records[node]; }

  bool pair(Node node, std::optional<Node> partner) {
    if (!partner || busy_[node] || busy_[*partner]) return false;
    busy_[node] = busy_[*partner] = true;
    round_.push_back({TrialPurpose::node, {std::min(node, *partner), std::max(node, *partner)}, std::nullopt});
    return true;
  }

  // Whether any node is faulty, or any run was clearly slower than the fleet.
  bool shows_contrast(const Nodes& nodes) const {
    const auto slower = [&](const PairRun& run) {
      return run.severe && run.gbs < history_.thresholds->fleet_bound_gbs;
    };
    return std::ranges::any_of(
        nodes, [&](Node node) { return record(node).health == Health::faulty || record(node).count(slower) > 0; });
  }

  // Where there is one bad path there are often more, so such a fleet must not get fewer pairs than a healthy one.
  bool has_only_bad_paths(const Nodes& nodes) const {
    return history_.islands.has_bad_paths() && !history_.islands.may_be_split(record(nodes.front()).group) &&
           std::ranges::all_of(nodes, [&](Node node) { return record(node).health == Health::healthy; });
  }

  // A round is wide if its pairs cover at least a third of the nodes.
  static bool is_wide(std::size_t pairs, const Nodes& nodes) { return 6 * pairs >= nodes.size(); }

  std::size_t wide_rounds(const Nodes& nodes) const {
    std::map<int, std::size_t> ends;
    for (const Node node : nodes) {
      for (const PairRun& run : record(node).runs) ++ends[readings_[run.reading].round];
    }
    return static_cast<std::size_t>(
        std::ranges::count_if(ends, [&](const auto& round) { return is_wide(round.second / 2, nodes); }));
  }

  // How many wide rounds a fleet above `small_fleet_max` needs, including those that classified the nodes. Larger
  // fleets need fewer, because a slow node in every pair is less likely. Above `medium_fleet_max`, a fleet that clears
  // its floor needs none.
  std::size_t wide_rounds_wanted(std::size_t nodes) const {
    const std::size_t further = nodes <= medium_fleet_max ? 4 : nodes <= large_fleet_max ? 2 : 1;
    if (history_.all_slow) return 2 + busy_.size() % 2 + std::max<std::size_t>(further, 2);
    return nodes > medium_fleet_max && history_.thresholds->clears_floor ? 0 : 2 + further;
  }

  // Readings also look alike if every pair included a slow node. Only a pair of two fast nodes can reveal that, so pair
  // nodes that have not run together yet.
  void try_new_partners(const Nodes& nodes) {
    const bool all_pairs = nodes.size() <= small_fleet_max;
    if (history_.rounds >= most_new_partner_rounds) return;
    if (!all_pairs && wide_rounds(nodes) >= wide_rounds_wanted(nodes.size())) return;
    Pairs best;
    for (std::size_t start = 0; start < (all_pairs ? nodes.size() : 1); ++start) {
      Nodes order = nodes;
      std::ranges::rotate(order, order.begin() + static_cast<std::ptrdiff_t>(start));
      std::ranges::stable_sort(order, {}, [&](Node node) { return record(node).runs.size(); });
      if (Pairs pairs = new_pairs(nodes, order); pairs.size() > best.size()) best = std::move(pairs);
    }
    if (!all_pairs && !is_wide(best.size(), nodes)) return;
    for (const auto& [first, second] : best) pair(first, second);
  }

  // Pairs of nodes that have not run together, under one leaf where possible. Two pairs on one uplink could slow each
  // other, so they share an uplink only if the whole fleet is already below the floor.
  Pairs new_pairs(const Nodes& nodes, const Nodes& order) const {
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
        const auto partner = nearest(across ? nodes : history_.group_of(node).nodes, node, cross_check_reach,
                                     [&](Node other) { return is_free(other) && record(node).runs_with(other) == 0; });
        if (!partner) continue;
        taken.insert({node, *partner});
        if (across && !history_.all_slow) uplinks.insert({record(node).group, record(*partner).group});
        pairs.emplace_back(node, *partner);
      }
    }
    return pairs;
  }

  // Whether two nodes failed at about the same rate, as nodes behind one slow link do.
  bool fail_alike(Node node, Node other) const {
    const auto counts = [](const PairRun& run) { return run.own_failure || run.path_fault; };
    return record(node).count([&](const PairRun& own) {
      const auto same = [&](const PairRun& run) { return counts(run) && alike(run.gbs, own.gbs); };
      return counts(own) && record(other).count(same) > 0;
    }) > 0;
  }

  // Whether the node is so slow that noise could not give it a pass. Retesting many suspects that are only slightly
  // slow would let some pass by luck.
  bool is_far_below(Node node) const {
    const double gbs = history_.thresholds->level.slow_below_gbs - history_.thresholds->chance_gbs;
    return record(node).count([&](const PairRun& run) { return run.own_failure && run.gbs > std::max(gbs, 0.0); }) == 0;
  }

  // With no topology, the suspects may be healthy nodes behind one slow link, even if their names are far apart. If so,
  // they pass with each other.
  void pair_suspects(const Nodes& nodes) {
    Nodes suspects;
    for (const Node node : nodes) {
      const NodeRecord& own = record(node);
      const bool path_fault = own.count([](const PairRun& run) { return run.path_fault; }) > 0;
      const bool suspect = own.health != Health::healthy && (own.own_failures > 0 || path_fault) &&
                           (nodes.size() <= small_fleet_max || is_far_below(node));
      if (suspect) suspects.push_back(node);
    }
    const auto is_peer = [&](Node node, Node other) {
      return std::ranges::binary_search(suspects, other) && fail_alike(node, other);
    };
    for (const Node node : suspects) repeat_pass(node);
    for (const Node node : suspects) {
      const auto tried = record(node).count([&](const PairRun& run) { return is_peer(node, run.partner); });
      if (busy_[node] || (nodes.size() > small_fleet_max && tried >= most_peers)) continue;
      pair(node, nearest(suspects, node, cross_check_reach, [&](Node other) {
             return !busy_[other] && record(node).runs_with(other) == 0 && fail_alike(node, other);
           }));
    }
  }

  // Repeats a suspect's passing pair. A suspect is cleared only if the pair has passed twice, at least once after the
  // suspect's first failure.
  void repeat_pass(Node node) {
    const NodeRecord& own = record(node);
    const auto first_failure = std::ranges::find_if(own.runs, &PairRun::failed);
    repeat(node, [&](const PairRun& run) {
      const auto is_same = [&](const PairRun& other) { return other.partner == run.partner; };
      return run.outcome == Outcome::passed &&
             (own.runs_with(run.partner) == 1 || std::none_of(first_failure, own.runs.end(), is_same));
    });
  }

  // Two partners are enough to blame a node, but both may be at the end of a bad path. They may also share a slow link,
  // so prefer a partner from another island.
  void try_more_partners(Node node) {
    const NodeRecord& own = record(node);
    const Islands& islands = history_.islands;
    if (busy_[node] || own.confirming_partners <= own.passes || own.unsure >= confirming_failures) return;
    if (own.confirming_partners >= islands.failures_beyond_paths() + own.passes) return;
    if (busy_.size() > medium_fleet_max && !is_far_below(node) && !islands.has_bad_paths()) return;
    const auto is_new = [&](Node other) {
      return !busy_[other] && record(other).good && record(other).clear_pass && own.runs_with(other) == 0;
    };
    const auto on_new_island = [&](Node other) {
      const auto is_there = [&](const PairRun& run) { return islands.id_of(run.partner) == islands.id_of(other); };
      return is_new(other) && own.count(is_there) == 0;
    };
    const Nodes& partners = history_.group_of(node).likely_good;
    if (!pair(node, nearest(partners, node, cross_check_reach, on_new_island)))
      pair(node, nearest(partners, node, cross_check_reach, is_new));
  }

  // With few readings the noise may be underestimated. Rerun each node that is faulty by a small margin, and rerun
  // passing pairs too, to measure the noise.
  void confirm_marginal_faults(const Nodes& nodes) {
    const double marginal_gbs = marginal_share * history_.thresholds->level.typical_gbs;
    Nodes suspects;
    std::size_t passes = 0;  // each passing run counts twice, once for each node
    for (const Node node : nodes) passes += record(node).passes;
    for (const Node node : nodes) {
      const NodeRecord& own = record(node);
      const auto far_below = own.count([&](const PairRun& run) { return run.own_failure && run.gbs < marginal_gbs; });
      if (own.health != Health::faulty || far_below >= 2 || own.unsure >= confirming_failures) continue;
      if (std::min(own.own_failures / (1 + own.passes), passes / 2) < confirming_failures) suspects.push_back(node);
    }
    // Three nodes can run only one pair at a time, so the suspect and the passing pair take turns.
    const auto is_ahead = [&](Node node) { return 2 * record(node).own_failures > passes; };
    if (std::ranges::any_of(suspects, is_ahead)) repeat_passing_pairs(nodes);
    for (const Node node : suspects) repeat(node, [&](const PairRun& run) { return history_.confirms_fault(run); });
    if (!suspects.empty()) repeat_passing_pairs(nodes);
  }

  void repeat_passing_pairs(const Nodes& nodes) {
    for (const Node node : nodes) {
      repeat(node, [&](const PairRun& run) {
        return run.outcome == Outcome::passed && record(run.partner).group == record(node).group;
      });
    }
  }

  // Repeats one of the node's runs that satisfies `fits`, choosing the partner that the node has run with least often.
  // A new partner is avoided, because that partner could be behind a slow link.
  template <class Test>
  void repeat(Node node, Test fits) {
    const NodeRecord& own = record(node);
    std::optional<Node> partner;
    for (const PairRun& run : own.runs) {
      if (!fits(run) || busy_[run.partner] || !testbed_.nodes[run.partner].present) continue;
      if (!partner || own.runs_with(run.partner) < own.runs_with(*partner)) partner = run.partner;
    }
    pair(node, partner);
  }

  const Testbed& testbed_;
  const Readings& readings_;
  PairHistory history_;
  std::vector<bool> busy_;
  Round round_;
};

}  // namespace

Round plan_cross_check(const Testbed& testbed, const Readings& readings) {
  return CrossChecker(testbed, readings).plan();
}

}  // namespace fabricgate::workflow::search
