// Helpers for the rules that blame a host for lacking something that a similar host has.
#pragma once

#include "judge/verdict/run_verdict.hpp"

namespace fabricgate::judge {

struct NamedHost {
  const std::string& name;
  const HostLog& log;
};
using HostGroup = std::vector<NamedHost>;

// Groups the hosts by number of ranks and GPU model. A host is left out if some of its ranks are unknown.
std::vector<HostGroup> similar_hosts(const Run& run);

// Adds findings that each name a host. If every host has the same finding, adds it once and names no host.
void add_host_findings(std::vector<Finding> findings, const Run& run, Judgement& judgement);

}  // namespace fabricgate::judge
