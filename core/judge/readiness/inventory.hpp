#pragma once

#include "fabricgate/detection.hpp"
#include "model/node_inventory.hpp"

namespace fabricgate::judge {

// `nics` are the node's compute NICs, and `settings` what its plugins read from them.
NodeInventory inventory_of(const NodeFacts& node, const std::vector<Nic>& nics,
                           const std::vector<NicSettings>& settings);

}  // namespace fabricgate::judge
