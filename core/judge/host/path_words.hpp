#pragma once

#include <span>

#include "judge/host/path_table.hpp"

namespace fabricgate::judge {

// Adds the ends of the worst paths to the finding's message, and what all the paths have in common. Sets the finding's
// node only if that node's paths are bad with every other host, and no other paths are.
void locate(std::span<const MeshPath> bad, const PathTable& table, int hosts, Finding& finding);

}  // namespace fabricgate::judge
