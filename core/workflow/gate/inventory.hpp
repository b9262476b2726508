#pragma once

#include "model/inventory.hpp"
#include "model/result.hpp"
#include "plan/request.hpp"

namespace fabricgate::workflow {

// Which fabric of each class the node has, and why. Findings go to the result, as does a tie, as an error.
Inventory take_inventory(const plan::Request& request, const NodeFacts& node, Result& result);

}  // namespace fabricgate::workflow
