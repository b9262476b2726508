// The state of a run's own objects, parsed from kubectl's output. The parsers throw Error "kubernetes.api" if the text
// is not a Kubernetes list.
#pragma once

#include "cluster/kubernetes/cluster.hpp"

namespace fabricgate::cluster::kubernetes {

// A reason in one word, as in "OOMKilled", and its details.
struct Cause {
  std::string reason;
  std::string message;
};

// The main container's limits as the server writes them, as in "500m". Each is empty if there is none.
struct PodLimits {
  std::string cpu;
  std::string memory;
  bool from_limit_range = false;
};

// An init container that keeps running beside the main one.
struct SidecarState {
  std::string name;
  bool running = false;
  bool ready = false;  // its startup probe has passed since it last started
  int restarts = 0;
  int exits = 0;
  std::string last_exit;  // as in "status 137 (OOMKilled)"
};

struct Pod {
  std::string name;
  config::Labels labels;
  std::string node;  // empty until it is scheduled
  std::string address;
  std::string phase;
  bool deleted = false;
  bool preempting = false;    // the scheduler is evicting other pods to make room for it
  bool acknowledged = false;  // the node's kubelet has accepted the pod
  bool running = false;
  Cause unscheduled;
  Cause waiting;
  Cause failure;
  PodLimits limits;
  std::vector<SidecarState> sidecars;

  bool ended() const { return phase == "Succeeded" || phase == "Failed"; }
};

struct ConfigMap {
  config::Labels labels;
  config::Labels data;
  std::int64_t created = 0;  // in seconds since 1970
};

struct PodEvents {
  config::Labels messages;  // the latest message, by reason
  std::int64_t failed_pulls = 0;
};

using Events = std::map<std::string, PodEvents>;  // by pod name

std::vector<Pod> read_pods(const std::string& list);
Events read_events(const std::string& list);
std::vector<ConfigMap> read_config_maps(const std::string& list);

}  // namespace fabricgate::cluster::kubernetes
