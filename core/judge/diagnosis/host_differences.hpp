#pragma once

#include "judge/logs/run.hpp"

namespace fabricgate::judge {

// Warnings for the ways in which the hosts of a job differ. Healthy jobs have such differences too, so call this only
// for one that failed or did not finish.
std::vector<Finding> find_host_differences(const Run& run);

// Warnings for choices of NCCL that often keep hosts from connecting, even if all the hosts made them.
std::vector<Finding> find_odd_choices(const Run& run);

}  // namespace fabricgate::judge
