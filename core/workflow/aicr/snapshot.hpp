// What an AICR snapshot shows of a cluster's fabrics.
#pragma once

#include "workflow/detect/inventory.hpp"

namespace fabricgate::workflow {

// `detect --snapshot`. What the snapshot does not show is treated as unknown, not as absent.
// Throws Error "input.snapshot".
Document detect_in_snapshot(const plan::Request& request, const std::string& path);

}  // namespace fabricgate::workflow
