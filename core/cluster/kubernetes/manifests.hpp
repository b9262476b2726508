// A run's objects as text for `kubectl create`.
#pragma once

#include "cluster/kubernetes/deployment.hpp"
#include "cluster/kubernetes/run_record.hpp"

namespace fabricgate::cluster::kubernetes {

struct Manifests {
  std::string support;             // the Secret, claim templates and domains
  std::vector<std::string> pods;   // in batches
  std::vector<std::string> kinds;  // of the templates, domains and claims
};

Manifests make_manifests(const std::vector<PlannedPod>& pods, const std::string& secret);
std::string record_manifest(const RunRecord& record);

}  // namespace fabricgate::cluster::kubernetes
