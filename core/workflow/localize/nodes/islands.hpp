// An island is a set of nodes that are connected by passing pairs. If nodes pass within their island but fail with
// other islands, a slow link lies between the islands. This works without a topology, and does not depend on the nodes'
// names.
#pragma once

#include "workflow/localize/nodes/pair_history.hpp"

namespace fabricgate::workflow::search {

// For each node, the id of its island.
std::vector<Node> islands_of(const std::vector<NodeRecord>& records);

// Sets PairRun::path_fault, for both nodes, in the failures that a slow link between islands explains.
void mark_island_crossings(std::vector<NodeRecord>& records, const std::vector<LeafGroup>& groups);

}  // namespace fabricgate::workflow::search
