// Runs the real node search on a simulated fleet, which is a function from a pair of nodes to a reading.
#pragma once

#include <algorithm>
#include <stdexcept>
#include <utility>

#include "workflow/localize/nodes/nodes.hpp"

namespace fabricgate::workflow::search {

inline Testbed testbed_of(std::size_t nodes, std::optional<double> floor_gbs = std::nullopt) {
  return {std::vector<NodeInfo>(nodes), floor_gbs};
}

struct Searched {
  Classes classes;
  Readings readings;
  int rounds = 0;  // rounds that classified the nodes
  int checks = 0;  // cross-check rounds that changed no class
};

// `run(first, second, round)` returns a TrialOutcome and a rate. Throws if the planned round is invalid.
template <class Run>
void run_round(const Testbed& testbed, Round round, Searched& searched, Run& run) {
  const int number = searched.rounds + searched.checks;
  if (number > 100) throw std::logic_error("the search does not end");
  std::vector<bool> used(testbed.nodes.size());
  for (auto& trial : round) {
    if (trial.nodes.size() != 2) throw std::logic_error("a trial is not a pair");
    for (const Node node : trial.nodes) {
      if (used[node] || !testbed.nodes[node].present) throw std::logic_error("a node is busy or absent");
      if (testbed.nodes[node].domain != testbed.nodes[trial.nodes[0]].domain) throw std::logic_error("two domains");
      used[node] = true;
    }
    const auto [ending, gbs] = run(trial.nodes[0], trial.nodes[1], number);
    searched.readings.push_back({std::move(trial), number, ending, gbs});
  }
}

// Runs the search in the same order as `localize`. If a cross-check changes a class, it and the cross-checks before it
// are counted in `rounds`.
template <class Run>
Searched search_with(const Testbed& testbed, Run run) {
  Searched searched;
  for (bool stale = true;;) {
    for (Round round; !(round = plan_node_round(testbed, searched.readings)).empty(); stale = true) {
      ++searched.rounds;
      run_round(testbed, std::move(round), searched, run);
    }
    if (std::exchange(stale, false)) searched.classes = classify_nodes(testbed, searched.readings);
    Round check = plan_cross_check(testbed, searched.readings);
    if (check.empty()) return searched;
    ++searched.checks;
    run_round(testbed, std::move(check), searched, run);
    const Classes before = std::exchange(searched.classes, classify_nodes(testbed, searched.readings));
    if (!std::ranges::equal(before.nodes, searched.classes.nodes, {}, &NodeStatus::health, &NodeStatus::health)) {
      searched.rounds += std::exchange(searched.checks, 0);
    }
  }
}

}  // namespace fabricgate::workflow::search
