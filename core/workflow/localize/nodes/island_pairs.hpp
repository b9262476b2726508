// Chooses the pairs that tell groups from bad paths, once nodes that pass with others have failed with each other.
#pragma once

#include "workflow/localize/nodes/pair_history.hpp"

namespace fabricgate::workflow::search {

// Disjoint pairs, each between two islands that are not yet shown to be separate groups. A pass joins the two islands,
// and a failure counts towards their being apart. `leaf` is an index into PairHistory::groups.
std::vector<std::pair<Node, Node>> pairs_between_islands(const PairHistory& history, std::size_t leaf);

}  // namespace fabricgate::workflow::search
