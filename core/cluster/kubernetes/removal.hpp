// Deletes a run's objects and waits until they are gone.
#pragma once

#include "cluster/kubernetes/kubectl.hpp"
#include "cluster/kubernetes/run_record.hpp"
#include "fabricgate/finding.hpp"

namespace fabricgate::cluster::kubernetes {

// Ignores signals, and returns within a bounded time. If any object remains, returns an error finding and keeps the
// run's record, so that `cleanup` can try again.
std::vector<Finding> remove_run(const Kubectl& kubectl, const RunRecord& record);

struct CleanupRequest {
  std::string forced_run;  // if set, remove only this run, even if it is still active
  bool dry_run = false;
};

// Removes the finished runs in the namespace, and returns a finding for each run. Throws Error if it cannot list the
// runs.
std::vector<Finding> clean_up(const Kubectl& kubectl, const CleanupRequest& request);

}  // namespace fabricgate::cluster::kubernetes
