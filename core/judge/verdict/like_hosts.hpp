// A host is faulty where it lacks what its like has. These are the terms that such rules share.
#pragma once

#include "judge/verdict/run_verdict.hpp"

namespace fabricgate::judge {

struct NamedHost {
  const std::string& name;
  const HostLog& log;
};
using HostGroup = std::vector<NamedHost>;

// The hosts that have as many ranks, on the same model of GPU. One whose ranks are not all known is in no group.
std::vector<HostGroup> like_hosts(const Run& run);

// Adds findings that each name a host. If every host of the run has the same one, it is added once, and names none.
void add_host_findings(std::vector<Finding> findings, const Run& run, Judgement& judgement);

}  // namespace fabricgate::judge
