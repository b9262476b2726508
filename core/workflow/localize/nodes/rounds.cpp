// The next round's pairs. Good partners can be scarce, so they go first to the nodes that may become good themselves.
#include <map>
#include <set>

#include "workflow/localize/nodes/scarce.hpp"

namespace fabricgate::workflow::search {
namespace {

constexpr std::size_t most_rounds = 24;
constexpr std::size_t weighed_rounds = 4;  // after these, a handful of nodes is paired as any other fleet is
constexpr std::size_t most_tries = 8;      // runs that could have classed a node
constexpr std::size_t most_unsure = 4;
constexpr std::size_t most_blind_tries = 4;  // runs of a suspect with others, for want of good partners
constexpr std::size_t most_way_out_tries = 3;

using Pool = std::set<Node>;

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
  Pool promising;
  Pool others;  // that are to be tested
  bool any_promising = false;
};

class Planner {
 public:
  Planner(const Field& field, const Readings& readings)
      : evidence_(field, readings), free_(field.members.size()), leaves_(evidence_.groups.size()) {}

  Round plan() {
    if (evidence_.rounds >= most_rounds || (evidence_.all_slow && evidence_.rounds >= all_slow_rounds())) return {};
    fill_pools();
    for (const Group& group : evidence_.groups) {
      for (const Node node : group.promising) repeat_failed_pair(node);
    }
    for (const Node node : suspects_) prove_ways_out(node);
    for (const Group& group : evidence_.groups) {
      share_scarce_partners(group);
      pair_those_that_sat_out(group);
    }
    for (const Node node : suspects_) try_good_partner(node);
    for (const Node node : suspects_) try_another_suspect(node);
    // Round 2 takes each leaf's first node last, which joins the pairs in one ring and not in blocks of four.
    for (const Node node : unconfirmed_) {
      if (evidence_.rounds == 1 && node != evidence_.group_of(node).nodes.front()) confirm(node);
    }
    for (const Node node : unconfirmed_) confirm(node);
    for (const Node node : suspects_) try_another_leaf(node);
    return std::move(round_);
  }

 private:
  const Record& record(Node node) const { return evidence_.records[node]; }
  Pools& leaf_of(Node node) { return leaves_[record(node).group]; }
  Pools& domain_of(Node node) { return domains_[evidence_.group_of(node).domain]; }
  auto new_to(Node node) const {
    return [this, node](Node other) { return record(node).times_met(other) == 0; };
  }
  // A partner that has not yet given this node an answer.
  auto no_answer_for(Node node) const {
    return [this, node](Node other) {
      return record(node).count([&](const Meeting& met) { return met.partner == other && met.failed(); }) == 0;
    };
  }

  // Two rounds of an odd count leave room for a slow minority to be in every pair.
  std::size_t all_slow_rounds() const { return 2 + free_.size() % 2; }

  bool needs_test(Node node) const {
    const Record& own = record(node);
    if (own.health != Health::undecided || evidence_.group_of(node).failing) return false;
    if (own.unsure >= most_unsure || own.passes + own.strikes >= most_tries) return false;
    const bool outrun_by_minority = own.accusers >= 2 && own.passes == 0 && !evidence_.yardstick->of_majority;
    return !outrun_by_minority || evidence_.open_side(node);
  }

  // Lower for a node that is likelier to be sound. A pair runs at its slower node's rate, so a node is likely slow if
  // a partner did better without it, or if it read the same with two partners.
  int suspicion(Node node) const {
    const Record& own = record(node);
    const double best = own.best_gbs.value_or(0);
    const auto outrun = [&](const Meeting& met) {
      return met.failed() && clearly_below(best, record(met.partner).best_gbs.value_or(0));
    };
    if (own.meetings.empty()) return 0;
    if (own.strikes > 0 || own.count(outrun) > 0) return own.accusers >= 2 ? 3 : 4;
    return own.count([&](const Meeting& met) { return met.failed() && alike(met.gbs, best); }) >= 2 ? 2 : 1;
  }

  void fill_pools() {
    std::vector<std::pair<int, Node>> ranked;
    for (const Group& group : evidence_.groups) {
      for (const Node node : group.nodes) {
        free_[node] = true;
        const bool promising = record(node).promising;
        const bool wanted = needs_test(node);
        if (wanted && promising) unconfirmed_.push_back(node);
        if (wanted && !promising) ranked.emplace_back(suspicion(node), node);
        if (!wanted && !promising) continue;
        for (Pools* pools : {&leaf_of(node), group.whole_domain ? nullptr : &domain_of(node)}) {
          if (pools == nullptr) continue;
          Pool& pool = promising ? pools->promising : pools->others;
          pool.insert(pool.end(), node);
          pools->any_promising = pools->any_promising || promising;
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
        (record(end).promising ? pools->promising : pools->others).erase(end);
      }
    }
    round_.push_back({TrialPurpose::node, {std::min(node, *partner), std::max(node, *partner)}, std::nullopt});
    return true;
  }

  // If two nodes that pass with others fail together again, the fault lies between them.
  void repeat_failed_pair(Node node) {
    for (const auto& met : record(node).meetings) {
      // An uplink that no pair has passed is left to the switch search.
      if (!evidence_.path_is_proven(node, met.partner)) continue;
      if (met.gross && !met.over_cut && record(met.partner).promising && record(node).times_met(met.partner) == 1) {
        pair(node, met.partner);
      }
    }
  }

  void prove_ways_out(Node suspect) {
    for (const auto& met : record(suspect).meetings) {
      if (!met.failed() || !record(met.partner).promising || evidence_.path_is_proven(suspect, met.partner)) continue;
      prove_way_out(suspect);
      prove_way_out(met.partner);
    }
  }

  void prove_way_out(Node of_node) {
    const Group& group = evidence_.group_of(of_node);
    const std::size_t place = record(of_node).group;
    if (group.way_out || !ways_out_tried_.insert(place).second) return;
    const auto is_outsider = [&](Node other) { return record(other).group != place && record(other).promising; };
    std::size_t tries = 0;
    for (const Node node : group.promising) {
      tries += record(node).count([&](const Meeting& met) { return is_outsider(met.partner); });
    }
    const auto inside = nearest(leaves_[place].promising, of_node, [](Node) { return true; });
    if (tries >= most_way_out_tries || !inside) return;
    const auto fits = [&](Node other) { return is_outsider(other) && new_to(*inside)(other); };
    if (pair(*inside, nearest(domain_of(of_node).promising, *inside, fits))) {
      for (const Node end : round_.back().nodes) ways_out_tried_.insert(record(end).group);
    }
  }

  void share_scarce_partners(const Group& group) {
    if (!group.whole_domain || group.nodes.size() > handful || evidence_.rounds >= weighed_rounds) return;
    const auto is_suspect = [&](Node node) { return !record(node).promising && needs_test(node); };
    if (group.promising.empty() || std::ranges::count_if(group.nodes, is_suspect) < 2) return;
    const auto passes_and_fails = [&](Node node) { return record(node).passes > 0 && record(node).strikes > 0; };
    if (std::ranges::any_of(group.nodes, passes_and_fails)) return;
    for (const Node node : group.nodes) {
      if (record(node).accusers >= 2 && is_suspect(node)) try_good_partner(node);
    }
    for (const auto& [first, second] : most_telling_pairs(evidence_, group.nodes)) pair(first, second);
  }

  // Two rounds of an odd count can have a slow node in every pair, and then the two that sat out are sound. It is
  // worth a round if the readings differ at all.
  void pair_those_that_sat_out(const Group& group) {
    if (!group.whole_domain || group.nodes.size() > handful || evidence_.rounds != 2 || !evidence_.yardstick) return;
    const Level& level = evidence_.yardstick->level;
    const bool any_failed = std::ranges::any_of(group.nodes, [&](Node node) { return record(node).failures > 0; });
    if (!any_failed && level.deviation_gbs < same_rate * level.typical_gbs) return;
    std::vector<Node> ends;
    std::ranges::copy_if(group.nodes, std::back_inserter(ends),
                         [&](Node node) { return record(node).meetings.size() == 1; });
    if (ends.size() == 2 && round_.empty() && suspects_.empty()) pair(ends[0], ends[1]);
  }

  void try_good_partner(Node node) {
    if (!free_[node]) return;
    const Pool& pool = leaf_of(node).promising;
    if (const auto side = evidence_.open_side(node)) {
      if (pair(node, side->peer)) return;
      if (pair(node, nearest(pool, node, no_answer_for(node), !side->above, side->above))) return;
      if (record(node).accusers >= 2) return;
    }
    if (pair(node, nearest(pool, node, new_to(node)))) return;
    if (record(node).passes + record(node).unsure > 0 || record(node).accusers >= 2) {
      pair(node, nearest(pool, node, [&](Node other) {
             return record(node).count([&](const Meeting& met) { return met.partner == other && met.on_path; }) == 0;
           }));
    }
  }

  void try_another_suspect(Node node) {
    if (!free_[node]) return;
    const bool help_outside = !leaf_of(node).any_promising && domain_of(node).any_promising;
    if (record(node).failures >= (help_outside ? 2 : most_blind_tries)) return;
    const Pool& pool = leaf_of(node).others;
    if (pair(node, nearest(pool, node, new_to(node))) || help_outside) return;
    // With nobody new, a second run still tells a lasting failure from a passing one.
    if (record(node).failures < 2) pair(node, nearest(pool, node, [](Node) { return true; }));
  }

  void confirm(Node node) {
    if (!free_[node]) return;
    const Pool& pool = leaf_of(node).promising;
    const auto failed_with = [&](bool above) {
      return record(node).count([&](const Meeting& met) { return met.strike && (met.partner > node) == above; }) > 0;
    };
    // A slow link may lie on the side on which it failed.
    const bool below = !failed_with(false) || failed_with(true);
    const bool above = !failed_with(true) || failed_with(false);
    if (pair(node, nearest(pool, node, new_to(node), below, above))) return;
    if (pair(node, nearest(pool, node, no_answer_for(node), below, above))) return;
    if (pair(node, nearest(pool, node, no_answer_for(node)))) return;
    const auto& leaf = evidence_.group_of(node).promising;
    if (std::ranges::any_of(leaf, [&](Node other) { return other != node && no_answer_for(node)(other); })) return;
    if (record(node).failures >= most_tries) return;
    if (!pair(node, nearest(domain_of(node).promising, node, no_answer_for(node)))) {
      pair(node, nearest(pool, node, [](Node) { return true; }));
    }
  }

  // Only for a node whose own leaf has nothing more to tell.
  void try_another_leaf(Node node) {
    const Group& group = evidence_.group_of(node);
    if (!free_[node] || group.whole_domain || std::ranges::any_of(group.promising, new_to(node))) return;
    if (record(node).meetings.empty() && evidence_.rounds == 0 && group.nodes.size() > 1) return;
    const auto is_outsider = [&](Node other) { return record(other).group != record(node).group; };
    const auto unproven = [&](const Meeting& met) { return met.failed() && is_outsider(met.partner) && !met.strike; };
    if (record(node).count(unproven) >= (group.way_out || group.promising.empty() ? most_blind_tries : 2)) return;
    const auto fits = [&](Node other) { return is_outsider(other) && no_answer_for(node)(other); };
    const Pools& domain = domain_of(node);
    if (!pair(node, nearest(domain.promising, node, fits)) && !domain.any_promising) {
      pair(node, nearest(domain.others, node, fits));
    }
  }

  Evidence evidence_;
  std::vector<bool> free_;
  std::vector<Pools> leaves_;
  std::map<std::size_t, Pools> domains_;  // empty for a domain of one leaf
  std::vector<Node> suspects_;            // that have no convincing pass; the likeliest to be sound first
  std::vector<Node> unconfirmed_;
  std::set<std::size_t> ways_out_tried_;
  Round round_;
};

}  // namespace

Round plan_node_round(const Field& field, const Readings& readings) {
  return Planner(field, readings).plan();
}

}  // namespace fabricgate::workflow::search
