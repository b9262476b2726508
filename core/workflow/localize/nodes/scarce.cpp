#include "workflow/localize/nodes/scarce.hpp"

#include <array>
#include <bit>
#include <cmath>

namespace fabricgate::workflow::search {
namespace {

using Set = unsigned;  // of places among the nodes
using Gains = std::array<std::array<double, handful>, handful>;

constexpr double odds_of_slow = 0.2;
constexpr double odds_of_misfit = 0.002;  // of a reading that the guess does not explain

// What a pair is worth to one of its nodes.
constexpr double first_pass = 2;
constexpr double second_pass = 0.05;
constexpr double first_accuser = 3;
constexpr double second_accuser = 1;
constexpr double one_sided_accuser = 0.7;  // that leaves room for a slow link
constexpr double bridge = 0.03;            // a pass over a gap that no pass has spanned
constexpr double cost_of_distance = 0.01;

constexpr Set only(std::size_t place) {
  return Set{1} << place;
}

constexpr bool has(Set set, std::size_t place) {
  return (set & only(place)) != 0;
}

struct Seen {
  std::vector<PairRate> pairs;  // by place
  std::array<double, handful> best{};
  std::array<Set, handful> met{};
  std::array<std::size_t, handful> stretch{};
  double top = 0;
};

Seen seen_among(const Evidence& evidence, const std::vector<Node>& nodes) {
  Seen seen;
  for (std::size_t place = 0; place < nodes.size(); ++place) {
    const Record& record = evidence.records[nodes[place]];
    seen.best[place] = record.best_gbs.value_or(0);
    seen.stretch[place] = record.stretch;
    seen.top = std::max(seen.top, seen.best[place]);
    for (const auto& meeting : record.meetings) {
      const auto other = static_cast<std::size_t>(std::ranges::find(nodes, meeting.partner) - nodes.begin());
      if (other == nodes.size() || meeting.outcome == Outcome::unsure) continue;
      seen.met[place] |= only(other);
      if (place < other) seen.pairs.push_back({place, other, meeting.gbs});
    }
  }
  return seen;
}

// A slow node runs at its best. The sound ones run at the top rate, or above it if no two of them have met yet.
double odds_of(Set slow, const Seen& seen) {
  double odds = std::pow(odds_of_slow, std::popcount(slow));
  const bool top_is_sound = std::ranges::any_of(
      seen.pairs, [&](const PairRate& pair) { return !has(slow, pair.first) && !has(slow, pair.second); });
  for (const auto& [first, second, gbs] : seen.pairs) {
    const auto explains = [&, rate = gbs](std::size_t place) {
      return has(slow, place) && rate >= seen.best[place] * (1 - same_rate) &&
             (!top_is_sound || clearly_below(rate, seen.top));
    };
    const bool sound = !has(slow, first) && !has(slow, second);
    if (sound ? gbs == 0 || clearly_below(gbs, seen.top) : !explains(first) && !explains(second)) {
      odds *= odds_of_misfit;
    }
  }
  return odds;
}

double worth(std::size_t place, std::size_t partner, Set sound, const Seen& seen) {
  if (!has(sound, partner)) return 0;
  const Set witnesses = seen.met[place] & sound;
  const int count = std::popcount(witnesses);
  if (has(sound, place)) {
    return (count == 0 ? first_pass : second_pass / count) +
           (seen.stretch[place] == seen.stretch[partner] ? 0 : bridge);
  }
  if (count == 0) return first_accuser;
  if (count > 1 || has(witnesses, partner)) return 0;
  const bool same_side = (witnesses < only(place)) == (partner < place);
  const Set other_side = partner < place ? sound >> place : sound & (only(place) - 1);
  return same_side && other_side != 0 ? one_sided_accuser : second_accuser;
}

Gains expected_gains(std::size_t count, const Seen& seen) {
  Gains gains{};
  double total = 0;
  for (Set slow = 0; slow < only(count); ++slow) {
    const double odds = odds_of(slow, seen);
    const Set sound = (only(count) - 1) & ~slow;
    total += odds;
    for (std::size_t first = 0; first < count; ++first) {
      for (std::size_t second = first + 1; second < count; ++second) {
        gains[first][second] += odds * (worth(first, second, sound, seen) + worth(second, first, sound, seen));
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

std::vector<std::pair<Node, Node>> most_telling_pairs(const Evidence& evidence, const std::vector<Node>& nodes) {
  const Gains gains = expected_gains(nodes.size(), seen_among(evidence, nodes));
  // For each set, the most that its pairs can gain, and the partner of its first node: itself, if it sits out.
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
