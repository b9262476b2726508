#pragma once

#include "cluster/launchers/launcher.hpp"

namespace fabricgate::cluster {

// Opens one ssh connection to each host, sends the agent binary over it, and then uses the same connection for the
// agent's messages. An empty `command` means ssh with our default options.
std::unique_ptr<Launcher> ssh_launcher(Loop& loop, std::vector<std::string> hosts, std::vector<std::string> command);

// Reads a file with a host or host list on each line. Ignores comments, repeated hosts, and trailing settings such as
// Open MPI's `slots=8`.
std::vector<std::string> read_host_file(const std::string& path);

}  // namespace fabricgate::cluster
