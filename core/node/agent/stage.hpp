#pragma once

#include "fabricgate/description.hpp"

namespace fabricgate::node {

// Lets an agent play a node that it is not on. Both are empty on a real node.
struct Stage {
  std::string host;
  std::string root;

  // For the agent's children. NCCL takes ranks with different host ids to be on different hosts.
  Env env() const {
    Env env;
    if (!host.empty()) env = {{"FABRICGATE_STAGED_HOST", host}, {"NCCL_HOSTID", host}};
    if (!root.empty()) env["FABRICGATE_STAGED_ROOT"] = root;
    return env;
  }
};

}  // namespace fabricgate::node
