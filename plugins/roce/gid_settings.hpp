// The NCCL settings that choose a port's GID, which decides the address and VLAN that its traffic uses.
#pragma once

#include "fabricgate/detection.hpp"

namespace roce {

// The variables that make NCCL use the right GID. Empty if the site or the user has already set any of them.
fabricgate::Env gid_env(const fabricgate::WorkloadRequest& request);

// Checks that NCCL_IB_GID_INDEX, if set, selects a usable entry in each compute port's GID table.
void check_gid_index(const fabricgate::ExamineRequest& request, fabricgate::Examination& examination);

}  // namespace roce
