#pragma once

#include "cluster/fleet/record.hpp"

namespace fabricgate::cluster {

// Why a job did not finish. When one rank fails they all do, so most are witnesses, and a collector's node is not
// named.
std::vector<Finding> find_causes(const JobRecord& record);

Finding lost_node(const std::string& node, const std::string& reason);
Finding interruption();

}  // namespace fabricgate::cluster
