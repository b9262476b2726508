// Nodes that pass with each other and fail with the rest, whatever their names: a slow link that no topology shows.
#pragma once

#include "workflow/localize/nodes/evidence.hpp"

namespace fabricgate::workflow::search {

// For each node, a number that it shares with those that a chain of passes joins it to.
std::vector<Node> islands_of(const std::vector<Record>& records);

// Sets `on_path`, at both ends, in the failures that such a link explains.
void mark_island_crossings(std::vector<Record>& records, const std::vector<Group>& groups);

}  // namespace fabricgate::workflow::search
