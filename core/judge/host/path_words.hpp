#pragma once

#include <span>

#include "judge/host/path_table.hpp"

namespace fabricgate::judge {

// Adds the ends of the worst paths to the finding's message, and what all the paths have in common. Sets the finding's
// node only if one of that node's NICs is bad with every other host, and all the bad paths lead to or from that node.
void locate(std::span<const MeshPath> bad, const PathTable& table, int hosts, Finding& finding);

}  // namespace fabricgate::judge
