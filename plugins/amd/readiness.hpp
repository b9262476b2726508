// Checks that a node's driver and kernel are set up as RCCL needs.
#pragma once

#include "fabricgate/detection.hpp"

namespace fabricgate::amd {

Probes probes();
Examination examine(const ExamineRequest& request);

}  // namespace fabricgate::amd
