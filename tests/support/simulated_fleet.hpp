// Drives the real node search over a fleet that exists only as a function from a pair to its reading.
#pragma once

#include <stdexcept>

#include "search/nodes.hpp"

namespace fabricgate::search {

inline Field field_of(std::size_t nodes, std::optional<double> floor_gbs = std::nullopt) {
  return {std::vector<Member>(nodes), floor_gbs};
}

struct Searched {
  Classes classes;
  Readings readings;
  int rounds = 0;
};

// `run(first, second, round)` gives an ending and a rate. Throws if a round breaks the rules for one.
template <class Run>
Searched search_with(const Field& field, Run run) {
  Searched searched;
  for (Round round; !(round = plan_node_round(field, searched.readings)).empty();) {
    if (++searched.rounds > 100) throw std::logic_error("the search does not end");
    std::vector<bool> used(field.members.size());
    for (auto& trial : round) {
      if (trial.nodes.size() != 2) throw std::logic_error("a trial is not a pair");
      for (const Node node : trial.nodes) {
        if (used[node] || !field.members[node].present) throw std::logic_error("a node is busy or absent");
        if (field.members[node].domain != field.members[trial.nodes[0]].domain) throw std::logic_error("two domains");
        used[node] = true;
      }
      const auto [ending, gbs] = run(trial.nodes[0], trial.nodes[1], searched.rounds);
      searched.readings.push_back({std::move(trial), searched.rounds, ending, gbs});
    }
  }
  searched.classes = class_nodes(field, searched.readings);
  return searched;
}

}  // namespace fabricgate::search
