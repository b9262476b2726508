#pragma once

#include "plan/request.hpp"

namespace fabricgate::workflow {

// Notes what changed on the nodes since the request's baseline, and which are missing or new. Empty unless the request
// has a baseline that lists its nodes.
std::vector<Finding> find_node_changes(const plan::Request& request, const std::vector<NodeFacts>& nodes);

}  // namespace fabricgate::workflow
