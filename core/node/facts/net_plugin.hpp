#pragma once

#include <string>
#include <vector>

namespace fabricgate::node {

// Returns the name of NCCL's default network plugin, libnccl-net.so, or nothing if it is not installed. This loads the
// plugin, so call it in a separate process.
std::vector<std::string> query_net_plugin(const std::string& file);

}  // namespace fabricgate::node
