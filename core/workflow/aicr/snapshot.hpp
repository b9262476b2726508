// What an AICR snapshot shows of a cluster's fabrics.
#pragma once

#include "workflow/gate/inventory.hpp"

namespace fabricgate::workflow {

// As take_inventory, but what the snapshot does not show is unknown, not absent. Throws Error "input.snapshot".
Inventory take_snapshot_inventory(const plan::Request& request, const std::string& path, Result& result);

}  // namespace fabricgate::workflow
