// Instructions for agents that the core does not start itself, such as those in a Kubernetes Job from `render`.
#pragma once

#include "model/protocol/rank.hpp"

namespace fabricgate::inline model {

// `fabricgate-agent listen` and `meet` take these from their environment.
inline constexpr const char* secret_variable = "FABRICGATE_SECRET";
inline constexpr const char* meeting_variable = "FABRICGATE_MEETING";  // a Meeting, as JSON
inline constexpr int agent_port = 29417;

// Each pod of an Indexed Job runs `fabricgate-agent meet`. The first pod coordinates the run, and prints every rank's
// log and the results table.
struct Meeting {
  int version = 3;     // version 2 added `collective`, `cross_rail` and `lanes`; version 3 `gpu_libraries`
  std::string name;    // the pods' host names are NAME-0, NAME-1, ...
  std::string domain;  // the pods' DNS names are NAME-0.DOMAIN, ...
  int nodes = 2;
  int ranks_per_node = 1;
  Engine engine = Engine::nccl;
  Sweep sweep;
  std::string provider;  // the libfabric provider, for the host engine
  std::vector<std::string> unset_env;
  double wait_seconds = 900;  // how long to wait for the other pods
  double run_seconds = 1800;
  Collective collective = Collective::all_reduce;
  bool cross_rail = false;
  int lanes = 0;  // this and the next are as in RankSpec
  std::optional<GpuLibraries> gpu_libraries;
  FABRICGATE_FIELDS(version, name, domain, nodes, ranks_per_node, engine, sweep, provider, unset_env, wait_seconds,
                    run_seconds, collective, cross_rail, lanes, gpu_libraries)
};

}  // namespace fabricgate::inline model
