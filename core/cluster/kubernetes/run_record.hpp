// A run's own ConfigMap: the first thing made and the last removed, so that `cleanup` finds every run by it.
#pragma once

#include "cluster/kubernetes/states.hpp"

namespace fabricgate::cluster::kubernetes {

inline constexpr const char* run_label = "fabricgate.io/run";

struct RunRecord {
  std::string id;
  std::string owner;                // the core's process, as `own_process` gives it
  std::string host;                 // the core's, for people
  std::int64_t seconds = 0;         // after which even a live core has given up
  std::vector<std::string> kinds;   // beyond pods and the Secret, as kubectl names them
  std::vector<std::string> denied;  // the resources that RBAC kept it from making, and so need no search

  // Of the ConfigMap and the Secret. The name of every other object starts with it.
  std::string name() const { return "fabricgate-" + id; }
  std::string selector() const { return run_label + ("=" + id); }
  config::Labels labels() const { return {{run_label, id}, {"app.kubernetes.io/managed-by", "fabricgate"}}; }
  config::Labels data() const;
};

RunRecord read_record(const ConfigMap& map);

// This process, in words that no other process of any machine or boot shares.
std::string own_process();
// Null if it cannot be seen from here.
std::optional<bool> is_alive(const std::string& process);

// What shows that the run is over; empty if it may be live.
std::string sign_of_death(const RunRecord& record, std::optional<bool> owner_alive, std::int64_t age_seconds,
                          const std::vector<Pod>& pods);

}  // namespace fabricgate::cluster::kubernetes
