// The ways in which an agent is reached. Each gives the process's exit status.
#pragma once

#include "node/agent/stage.hpp"

namespace fabricgate::node {

// Obeys a core on standard input and output.
int serve(const Stage& stage);

// Obeys the first core that connects and shows the secret, if one does in time. Port 0 takes any that is free.
int listen_and_serve(const std::string& secret, int port, double wait_seconds);

// Passes lines between a core on standard input and output, and the listening agents that it names.
int relay();

// One pod of a rendered Job.
int meet();

// From the environment, where no rank then finds it, or else the first line of standard input.
std::string take_secret();

}  // namespace fabricgate::node
