#pragma once

#include "cluster/launchers/launcher.hpp"

namespace fabricgate::cluster {

// One connection to each host, over which the agent is sent and then spoken to. An empty command is plain ssh.
std::unique_ptr<Launcher> ssh_launcher(Loop& loop, std::vector<std::string> hosts, std::vector<std::string> command);

// One host or list a line. What follows it, such as Open MPI's `slots=8`, is passed over, as are comments and repeats.
std::vector<std::string> read_host_file(const std::string& path);

}  // namespace fabricgate::cluster
