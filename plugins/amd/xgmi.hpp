// Checks the XGMI links between a node's GPUs, in the topology that the driver (KFD) shows in sysfs.
#pragma once

#include "fabricgate/detection.hpp"

namespace fabricgate::amd {

std::vector<std::string> xgmi_files();
void check_xgmi(const NodeFacts& node, Examination& examination);

}  // namespace fabricgate::amd
