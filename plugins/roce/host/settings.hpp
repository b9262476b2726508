// Checks the NIC settings that keep RoCE traffic lossless. It reads them, and never changes them.
#pragma once

#include "fabricgate/detection.hpp"

namespace roce {

fabricgate::Probes host_probes();

// Does nothing unless `request.thorough` is set, as it is by `doctor`.
void examine_host(const fabricgate::ExamineRequest& request, fabricgate::Examination& examination);

}  // namespace roce
