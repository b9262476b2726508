// Chooses pairs for a small fleet with many suspects, where every wasted pair costs a round.
#pragma once

#include "workflow/localize/nodes/pair_history.hpp"

namespace fabricgate::workflow::search {

// Up to this many nodes, it is cheap to try every pair, or every set of slow nodes.
constexpr std::size_t small_fleet_max = 10;

// The disjoint pairs that are expected to decide the most, averaged over every set of slow nodes that could explain the
// readings. These guesses only choose what to run, and never decide a class. `nodes` must be sorted, and hold at most
// `small_fleet_max` nodes.
std::vector<std::pair<Node, Node>> most_informative_pairs(const PairHistory& history, const std::vector<Node>& nodes);

}  // namespace fabricgate::workflow::search
