// Why a pod is not running.
#pragma once

#include "cluster/kubernetes/states.hpp"

namespace fabricgate::cluster::kubernetes {

struct Obstacle {
  enum class Fault {
    setup,
    node,
    unknown,
    node_if_others_run  // and otherwise the set-up's
  };

  std::string id;
  std::string message;
  std::string remedy;
  Fault fault = Fault::unknown;
  double grace_seconds = 0;             // how long this state can last on a healthy cluster; may be infinite
  std::optional<SidecarState> sidecar;  // the one whose log explains it
};

// What a pod's start depends on, besides its own node.
struct StartContext {
  std::size_t pods = 1;  // controllers and the scheduler serve the run's pods one after another
  // A domain's controller, such as that of a ComputeDomain, creates its claim template and channels only after the pod
  // exists.
  bool has_domain = false;
  bool queued = false;  // the user asked for a queue, which may hold the pods for any time
  std::vector<PodSidecar> sidecars;
};

// Returns null while the pod is starting normally.
std::optional<Obstacle> find_obstacle(const Pod& pod, const PodEvents& events, const StartContext& context);

// Why a pod died after its agent had started, as in "OOMKilled: ...". Empty if the agent exited by itself.
std::string describe_death(const Pod& pod);

}  // namespace fabricgate::cluster::kubernetes
