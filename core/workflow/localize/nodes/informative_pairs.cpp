#include "workflow/localize/nodes/informative_pairs.hpp"

#include <array>
#include <bit>
#include <cmath>

namespace fabricgate::workflow::search {
namespace {

using Set = unsigned;  // a bit mask; bit i stands for nodes[i], and i is called a place
using Gains = std::array<std::array<double, small_fleet_max>, small_fleet_max>;

constexpr double odds_of_slow = 0.2;      // the prior odds that any one node is slow
constexpr double odds_of_misfit = 0.002;  // multiplies a hypothesis's odds for each reading that contradicts it

// Scores for what a run would show about one of its nodes.
constexpr double first_pass_score = 2;
constexpr double second_pass_score = 0.05;
constexpr double first_failure_score = 3;
constexpr double second_failure_score = 1;
constexpr double one_sided_failure_score = 0.7;  // a second failure on the same side, which a slow link could explain
constexpr double bridge_score = 0.03;            // a bonus if the nodes differ in NodeRecord::segment
constexpr double cost_of_distance = 0.01;        // per step in name order, so that neighbours win a tie

constexpr Set only(std::size_t place) {
  return Set{1} << place;
}

constexpr bool has(Set set, std::size_t place) {
  return (set & only(place)) != 0;
}

// The readings so far, with the nodes numbered by place.
struct Seen {
  std::vector<PairRate> pairs;  // each conclusive run
  std::array<double, small_fleet_max> best{};
  std::array<Set, small_fleet_max> partners{};  // each node's partners so far
  std::array<std::size_t, small_fleet_max> segment{};
  double top = 0;  // the best rate of all
};

Seen seen_among(const PairHistory& history, const std::vector<Node>& nodes) {
  Seen seen;
  for (std::size_t place = 0; place < nodes.size(); ++place) {
    const NodeRecord& record = history.records[nodes[place]];
    seen.best[place] = record.best_gbs.value_or(0);
    seen.segment[place] = record.segment;
    seen.top = std::max(seen.top, seen.best[place]);
    for (const auto& run : record.runs) {
      const auto other = static_cast<std::size_t>(std::ranges::find(nodes, run.partner) - nodes.begin());
      if (other == nodes.size() || run.outcome == Outcome::unsure) continue;
      seen.partners[place] |= only(other);
      if (place < other) seen.pairs.push_back({place, other, run.gbs});
    }
  }
  return seen;
}

// The relative odds that exactly the nodes in `slow` are slow. A slow node should run at its own best rate. Healthy
// nodes should run at the top rate seen, or above it if no two of them have been paired yet.
double odds_of(Set slow, const Seen& seen) {
  double odds = std::pow(odds_of_slow, std::popcount(slow));
  const bool top_is_healthy = std::ranges::any_of(
      seen.pairs, [&](const PairRate& pair) { return !has(slow, pair.first) && !has(slow, pair.second); });
  for (const auto& [first, second, gbs] : seen.pairs) {
    const auto explains = [&, rate = gbs](std::size_t place) {
      return has(slow, place) && rate >= seen.best[place] * (1 - same_rate) &&
             (!top_is_healthy || clearly_below(rate, seen.top));
    };
    const bool healthy = !has(slow, first) && !has(slow, second);
    if (healthy ? gbs == 0 || clearly_below(gbs, seen.top) : !explains(first) && !explains(second)) {
      odds *= odds_of_misfit;
    }
  }
  return odds;
}

// Scores how much a run with `partner` would reveal about the node at `place`, assuming that exactly the nodes in
// `healthy` are healthy.
double worth(std::size_t place, std::size_t partner, Set healthy, const Seen& seen) {
  if (!has(healthy, partner)) return 0;
  const Set healthy_partners = seen.partners[place] & healthy;
  const int count = std::popcount(healthy_partners);
  if (has(healthy, place)) {
    return (count == 0 ? first_pass_score : second_pass_score / count) +
           (seen.segment[place] == seen.segment[partner] ? 0 : bridge_score);
  }
  if (count == 0) return first_failure_score;
  if (count > 1 || has(healthy_partners, partner)) return 0;
  const bool same_side = (healthy_partners < only(place)) == (partner < place);
  const Set other_side = partner < place ? healthy >> place : healthy & (only(place) - 1);
  return same_side && other_side != 0 ? one_sided_failure_score : second_failure_score;
}

Gains expected_gains(std::size_t count, const Seen& seen) {
  Gains gains{};
  double total = 0;
  for (Set slow = 0; slow < only(count); ++slow) {
    const double odds = odds_of(slow, seen);
    const Set healthy = (only(count) - 1) & ~slow;
    total += odds;
    for (std::size_t first = 0; first < count; ++first) {
      for (std::size_t second = first + 1; second < count; ++second) {
        gains[first][second] += odds * (worth(first, second, healthy, seen) + worth(second, first, healthy, seen));
      }
    }
  }
  for (std::size_t first = 0; first < count; ++first) {
    for (std::size_t second = first + 1; second < count; ++second) {
      gains[first][second] = gains[first][second] / total - cost_of_distance * static_cast<double>(second - first);
    }
  }
  return gains;
}

}  // namespace

std::vector<std::pair<Node, Node>> most_informative_pairs(const PairHistory& history, const std::vector<Node>& nodes) {
  const Gains gains = expected_gains(nodes.size(), seen_among(history, nodes));
  // Dynamic programming over subsets. For each subset, store the best total gain and the partner of its first node. A
  // node that sits out is its own partner.
  std::vector<std::pair<double, std::size_t>> best(only(nodes.size()));
  const auto first_of = [](Set set) { return static_cast<std::size_t>(std::countr_zero(set)); };
  for (Set set = 1; set < best.size(); ++set) {
    const std::size_t first = first_of(set);
    best[set] = {best[set & ~only(first)].first, first};
    for (std::size_t second = first + 1; second < nodes.size(); ++second) {
      const double gain = gains[first][second] + best[set & ~only(first) & ~only(second)].first;
      if (has(set, second) && gain > best[set].first) best[set] = {gain, second};
    }
  }
  std::vector<std::pair<Node, Node>> pairs;
  for (Set set = only(nodes.size()) - 1; set != 0; set &= ~(only(first_of(set)) | only(best[set].second))) {
    if (best[set].second != first_of(set)) pairs.emplace_back(nodes[first_of(set)], nodes[best[set].second]);
  }
  return pairs;
}

}  // namespace fabricgate::workflow::search
