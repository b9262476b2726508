// Chooses the next round's pairs. Good partners can be scarce, so they go first to the suspects that are likeliest to
// pass, and so to become good partners themselves.
#include <map>
#include <set>

#include "workflow/localize/nodes/informative_pairs.hpp"
#include "workflow/localize/nodes/island_pairs.hpp"

namespace fabricgate::workflow::search {
namespace {

constexpr std::size_t most_rounds = 24;
constexpr std::size_t optimised_rounds = 4;   // most_informative_pairs() is used only in these first rounds
constexpr std::size_t most_tries = 8;         // per node: passes plus failures that count against it
constexpr std::size_t most_unsure = 4;        // per node: inconclusive runs
constexpr std::size_t most_blind_tries = 4;   // per suspect: failures while no good partner is available
constexpr std::size_t most_uplink_tries = 3;  // per leaf: runs to show that its uplink works

// Suspects get partners in this order.
enum class Suspicion {
  untested,
  unclear,          // nothing shows whether the node or its partner was slow
  same_rate_twice,  // the node failed twice at about its best rate
  nearly_faulty,    // the node is probably slow, and two good partners confirm that
  probably_slow,    // a failure counts against the node, or a partner was clearly faster with another node
};

using Pool = std::set<Node>;

// Returns the node of `pool` that is nearest to `node` in name order and satisfies `fits`. `below` and `above` say on
// which sides to look.
template <class Test>
std::optional<Node> nearest(const Pool& pool, Node node, Test fits, bool below = true, bool above = true) {
  const auto other_fits = [&](Node other) { return other != node && fits(other); };
  const auto start = pool.lower_bound(node);
  const auto up = above ? std::find_if(start, pool.end(), other_fits) : pool.end();
  const auto down = below ? std::find_if(std::make_reverse_iterator(start), pool.rend(), other_fits) : pool.rend();
  if (down == pool.rend()) return up == pool.end() ? std::nullopt : std::optional(*up);
  return up != pool.end() && *up - node < node - *down ? *up : *down;
}

// The nodes of a leaf or a domain that are still free in this round.
struct Pools {
  Pool likely_good;
  Pool others;  // nodes that are not likely good, and still need a test
  bool any_likely_good = false;
};

class PairPlanner {
 public:
  PairPlanner(const Testbed& testbed, const Readings& readings)
      : history_(testbed, readings), free_(testbed.nodes.size()), leaves_(history_.groups.size()) {}

  // Each step pairs only nodes that are still free, so the order of the steps is their priority.
  Round plan() {
    if (history_.rounds >= most_rounds || (history_.all_slow && history_.rounds >= all_slow_rounds())) return {};
    fill_pools();
    for (std::size_t leaf = 0; leaf < leaves_.size() && !history_.all_slow; ++leaf) {
      for (const auto& [first, second] : pairs_between_islands(history_, leaf)) pair(first, second);
    }
    for (const LeafGroup& group : history_.groups) {
      for (const Node node : group.likely_good) repeat_failed_pair(node);
    }
    for (const Node node : suspects_) test_uplinks(node);
    for (const LeafGroup& group : history_.groups) {
      share_scarce_partners(group);
      pair_those_that_sat_out(group);
    }
    for (const Node node : suspects_) try_good_partner(node);
    for (const Node node : suspects_) try_another_suspect(node);
    // In round 2, pair each leaf's first node last. That joins round 1's pairs into one ring instead of blocks of four.
    for (const Node node : unconfirmed_) {
      if (history_.rounds == 1 && node != history_.group_of(node).nodes.front()) confirm(node);
    }
    for (const Node node : unconfirmed_) confirm(node);
    for (const Node node : suspects_) try_another_leaf(node);
    return std::move(round_);
  }

 private:
  const NodeRecord& record(Node node) const { return history_.records[node]; }
  Pools& leaf_of(Node node) { return leaves_[record(node).group]; }
  Pools& domain_of(Node node) { return domains_[history_.group_of(node).domain]; }
  // These two return predicates on partners. Both refuse a partner that is known to be across a slow link.
  auto new_to(Node node) const {
    return [this, node](Node other) {
      return record(node).runs_with(other) == 0 && !history_.islands.are_apart(node, other);
    };
  }
  auto not_failed_with(Node node) const {
    return [this, node](Node other) {
      return record(node).count([&](const PairRun& run) { return run.partner == other && run.failed(); }) == 0 &&
             !history_.islands.are_apart(node, other);
    };
  }

  // How many rounds it takes to call the whole fleet slow. An odd number of nodes needs a third round, because a slow
  // minority can be in every pair of the first two.
  std::size_t all_slow_rounds() const { return 2 + free_.size() % 2; }

  bool needs_test(Node node) const {
    const NodeRecord& own = record(node);
    if (own.health != Health::undecided || history_.group_of(node).failing) return false;
    if (own.unsure >= most_unsure || own.passes + own.own_failures >= most_tries) return false;
    // If only a minority of the fleet is fast, more runs cannot decide a node that keeps failing with that minority.
    const bool outrun_by_minority =
        own.confirming_partners >= 2 && own.passes == 0 && !history_.thresholds->of_majority;
    return !outrun_by_minority || history_.untested_side(node);
  }

  // A pair runs at its slower node's rate. So a node is probably slow if a partner did better with another node, or if
  // the node got the same rate with two partners.
  Suspicion suspicion(Node node) const {
    const NodeRecord& own = record(node);
    const double best = own.best_gbs.value_or(0);
    const auto outrun = [&](const PairRun& run) {
      return run.failed() && clearly_below(best, record(run.partner).best_gbs.value_or(0));
    };
    if (own.runs.empty()) return Suspicion::untested;
    if (own.own_failures > 0 || own.count(outrun) > 0)
      return own.confirming_partners >= 2 ? Suspicion::nearly_faulty : Suspicion::probably_slow;
    const auto failed_at_best = [&](const PairRun& run) { return run.failed() && alike(run.gbs, best); };
    return own.count(failed_at_best) >= 2 ? Suspicion::same_rate_twice : Suspicion::unclear;
  }

  void fill_pools() {
    std::vector<std::pair<Suspicion, Node>> ranked;
    for (const LeafGroup& group : history_.groups) {
      for (const Node node : group.nodes) {
        free_[node] = true;
        const bool likely_good = record(node).likely_good;
        const bool wanted = needs_test(node);
        if (wanted && likely_good) unconfirmed_.push_back(node);
        if (wanted && !likely_good) ranked.emplace_back(suspicion(node), node);
        if (!wanted && !likely_good) continue;
        for (Pools* pools : {&leaf_of(node), group.whole_domain ? nullptr : &domain_of(node)}) {
          if (pools == nullptr) continue;
          Pool& pool = likely_good ? pools->likely_good : pools->others;
          pool.insert(pool.end(), node);
          pools->any_likely_good = pools->any_likely_good || likely_good;
        }
      }
    }
    std::ranges::sort(ranked);
    suspects_.reserve(ranked.size());
    for (const auto& [rank, node] : ranked) suspects_.push_back(node);
  }

  bool pair(Node node, std::optional<Node> partner) {
    if (!partner || !free_[node] || !free_[*partner]) return false;
    for (const Node end : {node, *partner}) {
      free_[end] = false;
      for (Pools* pools : {&leaf_of(end), &domain_of(end)}) {
        (record(end).likely_good ? pools->likely_good : pools->others).erase(end);
      }
    }
    round_.push_back({TrialPurpose::node, {std::min(node, *partner), std::max(node, *partner)}, std::nullopt});
    return true;
  }

  // Repeats a pair that failed although both nodes pass with others. A second failure shows a fault in their path,
  // provided that the node still passes with others, and did not just break.
  void repeat_failed_pair(Node node) {
    const NodeRecord& own = record(node);
    for (const auto& run : own.runs) {
      // If an untested uplink could be the cause, `own_failure` is false, and the pair is left to the switch search.
      if (!run.severe || !run.own_failure) continue;
      if (own.runs_with(run.partner) == 1) {
        pair(node, run.partner);
      } else if (own.health == Health::healthy && &run == &own.runs.back()) {
        confirm(node);
      }
    }
  }

  // A failure across leaves counts only after both uplinks have passed, so test those uplinks with likely good nodes.
  void test_uplinks(Node suspect) {
    for (const auto& run : record(suspect).runs) {
      if (!run.failed() || !record(run.partner).likely_good || history_.path_is_proven(suspect, run.partner)) continue;
      test_uplink(suspect);
      test_uplink(run.partner);
    }
  }

  void test_uplink(Node of_node) {
    const LeafGroup& group = history_.group_of(of_node);
    const std::size_t place = record(of_node).group;
    if (group.uplink_passed || !uplinks_tried_.insert(place).second) return;
    const auto is_outsider = [&](Node other) { return record(other).group != place && record(other).likely_good; };
    std::size_t tries = 0;
    for (const Node node : group.likely_good) {
      tries += record(node).count([&](const PairRun& run) { return is_outsider(run.partner); });
    }
    const auto inside = nearest(leaves_[place].likely_good, of_node, [](Node) { return true; });
    if (tries >= most_uplink_tries || !inside) return;
    const auto fits = [&](Node other) { return is_outsider(other) && new_to(*inside)(other); };
    if (pair(*inside, nearest(domain_of(of_node).likely_good, *inside, fits))) {
      for (const Node end : round_.back().nodes) uplinks_tried_.insert(record(end).group);
    }
  }

  // In a small fleet with several suspects, a wasted pair costs a round, so search for the best pairing.
  void share_scarce_partners(const LeafGroup& group) {
    if (!group.whole_domain || group.nodes.size() > small_fleet_max || history_.rounds >= optimised_rounds) return;
    const auto is_suspect = [&](Node node) { return !record(node).likely_good && needs_test(node); };
    if (group.likely_good.empty() || std::ranges::count_if(group.nodes, is_suspect) < 2) return;
    if (history_.islands.may_be_split(record(group.nodes.front()).group)) return;
    const auto passes_and_fails = [&](Node node) { return record(node).passes > 0 && record(node).own_failures > 0; };
    if (std::ranges::any_of(group.nodes, passes_and_fails)) return;
    for (const Node node : group.nodes) {
      if (record(node).confirming_partners >= 2 && is_suspect(node)) try_good_partner(node);
    }
    for (const auto& [first, second] : most_informative_pairs(history_, group.nodes)) pair(first, second);
  }

  // With an odd number of nodes, every pair of the first two rounds can include a slow node. The two nodes that sat out
  // are then the healthy ones. Pairing them is worth a round if the readings differ at all.
  void pair_those_that_sat_out(const LeafGroup& group) {
    if (!group.whole_domain || group.nodes.size() > small_fleet_max || history_.rounds != 2 || !history_.thresholds)
      return;
    const Level& level = history_.thresholds->level;
    const bool any_failed = std::ranges::any_of(group.nodes, [&](Node node) { return record(node).failures > 0; });
    if (!any_failed && level.deviation_gbs < same_rate * level.typical_gbs) return;
    std::vector<Node> ends;
    std::ranges::copy_if(group.nodes, std::back_inserter(ends),
                         [&](Node node) { return record(node).runs.size() == 1; });
    if (ends.size() == 2 && round_.empty() && suspects_.empty()) pair(ends[0], ends[1]);
  }

  void try_good_partner(Node node) {
    if (!free_[node]) return;
    const Pool& pool = leaf_of(node).likely_good;
    if (const auto side = history_.untested_side(node)) {
      if (pair(node, side->peer)) return;
      if (pair(node, nearest(pool, node, not_failed_with(node), !side->above, side->above))) return;
      if (record(node).confirming_partners >= 2) return;
    }
    if (pair(node, nearest(pool, node, new_to(node)))) return;
    if (record(node).passes + record(node).unsure > 0 || record(node).confirming_partners >= 2) {
      pair(node, nearest(pool, node, [&](Node other) {
             return record(node).count([&](const PairRun& run) { return run.partner == other && run.path_fault; }) == 0;
           }));
    }
  }

  void try_another_suspect(Node node) {
    if (!free_[node]) return;
    // Whether the only likely good partners are under other leaves.
    const bool help_outside = !leaf_of(node).any_likely_good && domain_of(node).any_likely_good;
    if (record(node).failures >= (help_outside ? 2 : most_blind_tries)) return;
    const Pool& pool = leaf_of(node).others;
    if (pair(node, nearest(pool, node, new_to(node))) || help_outside) return;
    // With no new partner left, repeat a pair. That still tells a lasting failure from a one-off.
    if (record(node).failures < 2) pair(node, nearest(pool, node, [](Node) { return true; }));
  }

  // Finds a partner for a likely good node that needs another pass.
  void confirm(Node node) {
    if (!free_[node]) return;
    const Pool& pool = leaf_of(node).likely_good;
    const auto failed_with = [&](bool above) {
      return record(node).count([&](const PairRun& run) { return run.own_failure && (run.partner > node) == above; }) >
             0;
    };
    // If the node failed on only one side in name order, a slow link may lie there, so prefer the other side.
    const bool below = !failed_with(false) || failed_with(true);
    const bool above = !failed_with(true) || failed_with(false);
    if (pair(node, nearest(pool, node, new_to(node), below, above))) return;
    if (pair(node, nearest(pool, node, not_failed_with(node), below, above))) return;
    if (pair(node, nearest(pool, node, not_failed_with(node)))) return;
    const auto& leaf = history_.group_of(node).likely_good;
    if (std::ranges::any_of(leaf, [&](Node other) { return other != node && not_failed_with(node)(other); })) return;
    if (record(node).failures >= most_tries) return;
    if (!pair(node, nearest(domain_of(node).likely_good, node, not_failed_with(node)))) {
      pair(node, nearest(pool, node, [](Node) { return true; }));
    }
  }

  // Pairs a suspect across leaves, but only after it has run with every likely good node under its own leaf.
  void try_another_leaf(Node node) {
    const LeafGroup& group = history_.group_of(node);
    if (!free_[node] || group.whole_domain || std::ranges::any_of(group.likely_good, new_to(node))) return;
    if (record(node).runs.empty() && history_.rounds == 0 && group.nodes.size() > 1) return;
    const auto is_outsider = [&](Node other) { return record(other).group != record(node).group; };
    const auto unproven = [&](const PairRun& run) {
      return run.failed() && is_outsider(run.partner) && !run.own_failure;
    };
    if (record(node).count(unproven) >= (group.uplink_passed || group.likely_good.empty() ? most_blind_tries : 2))
      return;
    const auto fits = [&](Node other) { return is_outsider(other) && not_failed_with(node)(other); };
    const Pools& domain = domain_of(node);
    if (!pair(node, nearest(domain.likely_good, node, fits)) && !domain.any_likely_good) {
      pair(node, nearest(domain.others, node, fits));
    }
  }

  PairHistory history_;
  std::vector<bool> free_;
  std::vector<Pools> leaves_;
  std::map<std::size_t, Pools> domains_;  // empty for a domain of one leaf
  std::vector<Node> suspects_;            // nodes that are not likely good, sorted by Suspicion
  std::vector<Node> unconfirmed_;         // nodes that are likely good, but not yet healthy
  std::set<std::size_t> uplinks_tried_;
  Round round_;
};

}  // namespace

Round plan_node_round(const Testbed& testbed, const Readings& readings) {
  return PairPlanner(testbed, readings).plan();
}

}  // namespace fabricgate::workflow::search
