#pragma once

#include <string>
#include <vector>

namespace fabricgate::node {

// The name of the network plugin that NCCL loads when none is set, if one is installed. Call it in a process of its
// own.
std::vector<std::string> ask_net_plugin();

}  // namespace fabricgate::node
