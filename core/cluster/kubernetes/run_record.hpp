// Each run is recorded in a ConfigMap. The ConfigMap is created first and deleted last, so `cleanup` can find every run
// that left objects behind.
#pragma once

#include "cluster/kubernetes/states.hpp"

namespace fabricgate::cluster::kubernetes {

inline constexpr const char* run_label = "fabricgate.io/run";

struct RunRecord {
  std::string id;
  std::string owner;                // the core's process, from `own_process`
  std::string host;                 // the core's host name, for messages
  std::int64_t seconds = 0;         // the run's time limit
  std::vector<std::string> kinds;   // object kinds besides pods and the Secret, as kubectl names them
  std::vector<std::string> denied;  // resource types that RBAC did not let the run create

  // The name of the ConfigMap and the Secret, and the prefix of every other object's name.
  std::string name() const { return "fabricgate-" + id; }
  std::string selector() const { return run_label + ("=" + id); }
  config::Labels labels() const { return {{run_label, id}, {"app.kubernetes.io/managed-by", "fabricgate"}}; }
  config::Labels data() const;
};

RunRecord read_record(const ConfigMap& map);

// An identifier for this process that is unique across machines and reboots.
std::string own_process();
// Whether the process with this identifier is running. Null if we cannot tell, as when it is on another machine.
std::optional<bool> is_alive(const std::string& process);

// The evidence that the run is over, for a message. Empty if the run may still be active.
std::string why_run_is_over(const RunRecord& record, std::optional<bool> owner_alive, std::int64_t age_seconds,
                            const std::vector<Pod>& pods);

}  // namespace fabricgate::cluster::kubernetes
