#pragma once

#include "cluster/fleet/record.hpp"

namespace fabricgate::cluster {

// Explains why a job did not finish. When one rank fails, the others fail too, so most failures are only symptoms. A
// node is never blamed for a symptom.
std::vector<Finding> find_causes(const JobRecord& record);

Finding lost_node(const std::string& node, const std::string& reason);
Finding interruption();

}  // namespace fabricgate::cluster
