// Quotes the logs of sidecars that failed.
#pragma once

#include "cluster/kubernetes/kubectl.hpp"
#include "cluster/kubernetes/states.hpp"
#include "fabricgate/finding.hpp"

namespace fabricgate::cluster::kubernetes {

// A clause to append to a message, as in "; its last lines: ...". It says so if the log is empty or cannot be read.
std::string last_lines(const Kubectl& kubectl, const std::string& pod, const SidecarState& sidecar);

// A warning for each sidecar that was restarted in any of the pods.
std::vector<Finding> report_restarts(const Kubectl& kubectl, const std::vector<Pod>& pods);

}  // namespace fabricgate::cluster::kubernetes
