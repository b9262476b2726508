#pragma once

#include "fabricgate/finding.hpp"

namespace fabricgate::workflow {

// Drains this Slurm node, unless it is already out of service for a reason. Returns what happened.
Finding drain_this_node(const std::string& reason);

}  // namespace fabricgate::workflow
