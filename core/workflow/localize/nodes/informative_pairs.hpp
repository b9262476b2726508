// Chooses pairs for a small fleet with many suspects, where every wasted pair costs a round.
#pragma once

#include "workflow/localize/nodes/pair_history.hpp"

namespace fabricgate::workflow::search {

// Up to this many nodes, it is cheap to try every pair, or every set of slow nodes.
constexpr std::size_t small_fleet_max = 10;

// Returns the disjoint pairs that are expected to give the most information, averaged over every set of slow nodes that
// could explain the readings. The estimate is used only to choose what to run, never to classify a node. `nodes` must
// be sorted, and hold at most `small_fleet_max` nodes.
std::vector<std::pair<Node, Node>> most_informative_pairs(const PairHistory& history, const std::vector<Node>& nodes);

}  // namespace fabricgate::workflow::search
