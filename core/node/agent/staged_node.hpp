#pragma once

#include "fabricgate/description.hpp"

namespace fabricgate::node {

// The node that an agent simulates in a staged run (--stage): a host name and a captured tree. Both are empty on a real
// node.
struct StagedNode {
  std::string host;
  std::string root;

  // The environment for the agent's child processes. NCCL treats ranks with different NCCL_HOSTIDs as separate hosts.
  Env env() const {
    Env env;
    if (!host.empty()) env = {{"FABRICGATE_STAGED_HOST", host}, {"NCCL_HOSTID", host}};
    if (!root.empty()) env["FABRICGATE_STAGED_ROOT"] = root;
    return env;
  }
};

}  // namespace fabricgate::node
