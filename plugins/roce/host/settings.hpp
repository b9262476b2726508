// A RoCE NIC's own part in keeping traffic lossless. It is only ever read.
#pragma once

#include "fabricgate/detection.hpp"

namespace roce {

fabricgate::Probes host_probes();

// Does nothing unless the request is thorough.
void examine_host(const fabricgate::ExamineRequest& request, fabricgate::Examination& examination);

}  // namespace roce
