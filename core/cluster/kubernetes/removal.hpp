// Removing a run's objects, and seeing them go.
#pragma once

#include "cluster/kubernetes/kubectl.hpp"
#include "cluster/kubernetes/run_record.hpp"
#include "fabricgate/finding.hpp"

namespace fabricgate::cluster::kubernetes {

// Within a bounded time, whatever signals come. What stays is an error finding, and then the record stays too.
std::vector<Finding> remove_run(const Kubectl& kubectl, const RunRecord& record);

struct CleanupRequest {
  std::string forced_run;  // remove this one alone, live or not
  bool dry_run = false;
};

// Removes the namespace's runs that are over, with a finding for each run. Throws Error if it cannot list them.
std::vector<Finding> clean_up(const Kubectl& kubectl, const CleanupRequest& request);

}  // namespace fabricgate::cluster::kubernetes
