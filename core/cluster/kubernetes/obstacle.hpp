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
  double grace_seconds = 0;  // how long this state can last on a healthy cluster
};

// Returns null while the pod is starting normally. `events` are the events of this pod. A pod with a domain (such as a
// ComputeDomain) gets more time, because the domain's controller creates its claim template and channels only after the
// pod exists.
std::optional<Obstacle> find_obstacle(const Pod& pod, const config::Labels& events, bool has_domain);

// Why a pod died after its agent had started, as in "OOMKilled: ...". Empty if the agent exited by itself.
std::string describe_death(const Pod& pod);

}  // namespace fabricgate::cluster::kubernetes
