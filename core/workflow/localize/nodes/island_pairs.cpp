#include "workflow/localize/nodes/island_pairs.hpp"

#include <tuple>

namespace fabricgate::workflow::search {
namespace {

constexpr std::size_t most_border_runs = 32;     // gives up on runs that are inconclusive, or only mildly slow
constexpr std::size_t hopeful_suspect_runs = 4;  // after this many, a suspect is probably faulty
constexpr std::size_t most_suspect_runs = 16;
constexpr std::size_t islands_compared = 16;  // for each pair, which bounds the planning time

class IslandPairPlanner {
 public:
  IslandPairPlanner(const PairHistory& history, std::size_t leaf)
      : history_(history), islands_(history.islands), leaf_(leaf) {
    for (const Node node : history.groups[leaf].nodes) {
      const IslandId id = islands_.id_of(node);
      if (islands_.at(id).solid) open_.insert(id);
      if (islands_.at(id).solid || history.records[node].runs.size() < most_suspect_runs) free_[id].push_back(node);
    }
  }

  // The islands take turns, smallest first, because a small island can take part in the fewest pairs.
  // Suspects that are probably faulty come last, or they would keep the small islands too busy to join.
  std::vector<std::pair<Node, Node>> plan() {
    std::vector<IslandId> waiting;
    waiting.reserve(free_.size());
    for (const auto& [id, nodes] : free_) waiting.push_back(id);
    std::ranges::stable_sort(waiting, {}, [&](IslandId id) {
      const bool hopeless = !islands_.at(id).solid && history_.records[id].runs.size() >= hopeful_suspect_runs;
      return std::pair(hopeless, free_.at(id).size());
    });
    while (!waiting.empty()) {
      std::vector<IslandId> served;
      for (const IslandId id : waiting) {
        const std::optional<IslandId> other = free_.at(id).empty() ? std::nullopt : best_match(id);
        if (!other) continue;
        add_pair(id, *other);
        served.push_back(id);
      }
      waiting = std::move(served);
    }
    return std::move(pairs_);
  }

 private:
  std::size_t planned(IslandId id, IslandId other) const { return planned_.count(std::minmax(id, other)); }

  bool needs_pair(IslandId id, IslandId other) const {
    const std::size_t runs = islands_.border(id, other).runs + planned(id, other);
    // Only one group is a suspect's own, so it needs as many runs with each as a faulty node does in all.
    if (!islands_.at(id).solid) return runs < islands_.failures_beyond_paths();
    return runs < most_border_runs && planned(id, other) < islands_.missing_crossings(id, other, leaf_);
  }

  // Two islands that failed with the same third one are likely to be in one group.
  bool share_a_failure(IslandId id, IslandId other) const {
    return std::ranges::any_of(islands_.at(id).borders, [&](const auto& entry) {
      return entry.second.failures > 0 && islands_.border(other, entry.first).failures > 0;
    });
  }

  // The solid island that is likeliest to pass with `id`. The nearest in name order wins a tie.
  std::optional<IslandId> best_match(IslandId id) const {
    std::optional<IslandId> best;
    std::pair<std::size_t, bool> least_cost;
    auto next = open_.lower_bound(id);
    if (next != open_.begin()) --next;
    for (std::size_t step = 0, compared = 0; step < open_.size() && compared < islands_compared; ++step, ++next) {
      if (next == open_.end()) next = open_.begin();
      if (*next == id || !needs_pair(id, *next)) continue;
      ++compared;
      const std::pair cost(islands_.border(id, *next).failures + planned(id, *next), !share_a_failure(id, *next));
      if (!best || cost < least_cost) std::tie(best, least_cost) = std::pair(*next, cost);
    }
    return best;
  }

  // Takes the free node of `id` that has run least with `partner`, and then with the island `other`. A node that still
  // needs a pass comes first if the pair may well pass, and otherwise last.
  Node take_node(IslandId id, IslandId other, std::optional<Node> partner) {
    const bool hopeful = islands_.border(id, other).failures == 0;
    std::vector<Node>& nodes = free_.at(id);
    const auto chosen = std::ranges::min_element(nodes, {}, [&](Node node) {
      const NodeRecord& record = history_.records[node];
      return std::tuple(partner ? record.runs_with(*partner) : 0,
                        record.count([&](const PairRun& run) { return islands_.id_of(run.partner) == other; }),
                        (record.health == Health::healthy) == hopeful, record.runs.size());
    });
    const Node node = *chosen;
    nodes.erase(chosen);
    if (nodes.empty()) open_.erase(id);
    return node;
  }

  void add_pair(IslandId one, IslandId two) {
    const Node first = take_node(one, two, std::nullopt);
    pairs_.emplace_back(first, take_node(two, one, first));
    planned_.insert(std::minmax(one, two));
  }

  const PairHistory& history_;
  const Islands& islands_;
  std::size_t leaf_;
  std::map<IslandId, std::vector<Node>> free_;
  std::set<IslandId> open_;  // the solid islands that still have a free node
  std::multiset<std::pair<IslandId, IslandId>> planned_;
  std::vector<std::pair<Node, Node>> pairs_;
};

}  // namespace

std::vector<std::pair<Node, Node>> pairs_between_islands(const PairHistory& history, std::size_t leaf) {
  if (!history.islands.may_be_split(leaf)) return {};
  return IslandPairPlanner(history, leaf).plan();
}

}  // namespace fabricgate::workflow::search
