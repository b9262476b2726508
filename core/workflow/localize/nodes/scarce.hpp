// Pairs for a handful of nodes of which many are suspect, where every wasted pair costs a round.
#pragma once

#include "workflow/localize/nodes/evidence.hpp"

namespace fabricgate::workflow::search {

constexpr std::size_t handful = 10;

// The disjoint pairs expected to settle the most, over every set of slow nodes that could explain the readings. It only
// chooses what to run: no class rests on its guesses. For at most a handful of nodes, in order.
std::vector<std::pair<Node, Node>> most_telling_pairs(const Evidence& evidence, const std::vector<Node>& nodes);

}  // namespace fabricgate::workflow::search
