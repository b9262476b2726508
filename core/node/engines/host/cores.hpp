// How many lanes each NIC gets, and on which cores they run.
#pragma once

#include <set>

#include "model/protocol/rank.hpp"

namespace fabricgate::node::host {

using Cores = std::set<int>;

struct LanePlan {
  int lanes = 1;                    // for each NIC
  int cores = 1;                    // how many the node's ranks may keep busy
  std::vector<Cores> near_cores;    // by rail: where its lanes run; empty for anywhere
  std::optional<double> total_gbs;  // the NICs' line rate, if all are known
};

// Gives each NIC the lanes that its rate needs, as far as the `allowed` cores and the cgroup's CPU quota go.
// `copies_on_cpu` is true for sockets. `root` is the folder with proc/ and sys/.
LanePlan plan_lanes(const RankSpec& spec, bool copies_on_cpu, const Cores& allowed, const std::string& root = "");

// Both functions are about the calling thread. With no cores, `run_on` does nothing.
Cores allowed_cores();
void run_on(const Cores& cores);

}  // namespace fabricgate::node::host
