// The usual ways to find slow nodes, for comparison. They are given the healthy rate, which the real search must
// estimate.
#include <algorithm>
#include <numeric>

#include "search_simulator.hpp"

namespace fabricgate::workflow::search {
namespace {

// The best threshold: equally many deviations from a healthy pair and from a pair that is 20% slow.
constexpr double slow_below = 0.889;

std::vector<Node> all_nodes(const SimulatedFleet& fleet) {
  std::vector<Node> nodes(fleet.size());
  std::iota(nodes.begin(), nodes.end(), Node{0});
  return nodes;
}

}  // namespace

// A node is faulty if it fails with most of the others.
Answer search_all_pairs(SimulatedFleet& fleet) {
  const std::size_t count = fleet.size();
  std::vector<std::size_t> failures(count);
  for (Node first = 0; first < count; ++first) {
    for (Node second = first + 1; second < count; ++second) {
      if (fleet.measure(first, second) >= slow_below) continue;
      ++failures[first];
      ++failures[second];
    }
  }
  Answer answer{std::vector(count, Health::healthy), static_cast<int>(count - 1 + count % 2)};
  for (Node node = 0; node < count; ++node) {
    if (2 * failures[node] >= count) answer.nodes[node] = Health::faulty;
  }
  return answer;
}

// Runs pairs, then runs each node of a failed pair with a node that passed. A node that fails again is faulty.
Answer search_in_two_rounds(SimulatedFleet& fleet) {
  std::vector<Node> passed;
  std::vector<Node> suspects;
  for (Node node = 0; node + 1 < fleet.size(); node += 2) {
    auto& kind = fleet.measure(node, node + 1) >= slow_below ? passed : suspects;
    kind.insert(kind.end(), {node, node + 1});
  }
  Answer answer{std::vector(fleet.size(), Health::undecided), suspects.empty() ? 1 : 2};
  for (const Node node : passed) answer.nodes[node] = Health::healthy;
  for (std::size_t place = 0; place < std::min(suspects.size(), passed.size()); ++place) {
    const bool passes = fleet.measure(suspects[place], passed[place]) >= slow_below;
    answer.nodes[suspects[place]] = passes ? Health::healthy : Health::faulty;
  }
  return answer;
}

// Splits every failing group in half, all in the same round. A single node is assumed to get a healthy partner.
Answer search_by_bisection(SimulatedFleet& fleet) {
  const auto nodes = all_nodes(fleet);
  Answer answer{std::vector(fleet.size(), Health::healthy), 0};
  for (std::vector<std::span<const Node>> groups{nodes}; !groups.empty(); ++answer.rounds) {
    std::vector<std::span<const Node>> halves;
    for (const auto group : groups) {
      if (fleet.measure(group) >= slow_below) continue;
      if (group.size() == 1) {
        answer.nodes[group.front()] = Health::faulty;
      } else {
        halves.insert(halves.end(), {group.first(group.size() / 2), group.subspan(group.size() / 2)});
      }
    }
    groups = std::move(halves);
  }
  return answer;
}

}  // namespace fabricgate::workflow::search
