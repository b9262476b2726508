// Why a pod is not running.
#pragma once

#include "cluster/kubernetes/states.hpp"

namespace fabricgate::cluster::kubernetes {

struct Obstacle {
  enum class Fault { setup, node, unknown };

  std::string id;
  std::string message;
  std::string remedy;
  Fault fault = Fault::unknown;
  double patience_seconds = 0;  // how long a healthy cluster may show it
};

// Null while the pod makes its normal progress. `events` are the pod's own. A domain's controller makes its claim
// template and its channels only after the pod exists, so a pod that has one is given longer.
std::optional<Obstacle> find_obstacle(const Pod& pod, const config::Labels& events, bool has_domain);

// What ended a pod whose agent had started, as in "OOMKilled: ..."; empty if the agent ended by itself.
std::string describe_death(const Pod& pod);

}  // namespace fabricgate::cluster::kubernetes
