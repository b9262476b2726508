// Drives the real node search over a fleet that exists only as a function from a pair to its reading.
#pragma once

#include <algorithm>
#include <stdexcept>
#include <utility>

#include "workflow/localize/nodes/nodes.hpp"

namespace fabricgate::search {

inline Field field_of(std::size_t nodes, std::optional<double> floor_gbs = std::nullopt) {
  return {std::vector<Member>(nodes), floor_gbs};
}

struct Searched {
  Classes classes;
  Readings readings;
  int rounds = 0;  // that classed the nodes
  int checks = 0;  // cross-check rounds that changed no class
};

// `run(first, second, round)` gives an ending and a rate. Throws if the round breaks the rules for one.
template <class Run>
void run_round(const Field& field, Round round, Searched& searched, Run& run) {
  const int number = searched.rounds + searched.checks;
  if (number > 100) throw std::logic_error("the search does not end");
  std::vector<bool> used(field.members.size());
  for (auto& trial : round) {
    if (trial.nodes.size() != 2) throw std::logic_error("a trial is not a pair");
    for (const Node node : trial.nodes) {
      if (used[node] || !field.members[node].present) throw std::logic_error("a node is busy or absent");
      if (field.members[node].domain != field.members[trial.nodes[0]].domain) throw std::logic_error("two domains");
      used[node] = true;
    }
    const auto [ending, gbs] = run(trial.nodes[0], trial.nodes[1], number);
    searched.readings.push_back({std::move(trial), number, ending, gbs});
  }
}

// As `localize` does. A cross-check that changes a class counts as classing, with the checks before it.
template <class Run>
Searched search_with(const Field& field, Run run) {
  Searched searched;
  for (bool stale = true;;) {
    for (Round round; !(round = plan_node_round(field, searched.readings)).empty(); stale = true) {
      ++searched.rounds;
      run_round(field, std::move(round), searched, run);
    }
    if (std::exchange(stale, false)) searched.classes = class_nodes(field, searched.readings);
    Round check = plan_cross_check(field, searched.readings);
    if (check.empty()) return searched;
    ++searched.checks;
    run_round(field, std::move(check), searched, run);
    const Classes before = std::exchange(searched.classes, class_nodes(field, searched.readings));
    if (!std::ranges::equal(before.nodes, searched.classes.nodes, {}, &Standing::health, &Standing::health)) {
      searched.rounds += std::exchange(searched.checks, 0);
    }
  }
}

}  // namespace fabricgate::search
