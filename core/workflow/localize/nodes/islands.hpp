// An island is a set of nodes that are connected by passing pairs. Nodes that pass within their island and fail with
// other islands reveal a slow link, even with no topology and whatever their names.
#pragma once

#include "workflow/localize/nodes/pair_history.hpp"

namespace fabricgate::workflow::search {

// For each node, the id of its island.
std::vector<Node> islands_of(const std::vector<NodeRecord>& records);

// Sets PairRun::path_fault, for both nodes, in the failures that a slow link between islands explains.
void mark_island_crossings(std::vector<NodeRecord>& records, const std::vector<LeafGroup>& groups);

}  // namespace fabricgate::workflow::search
