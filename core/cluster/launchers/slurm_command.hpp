// Runs Slurm's short commands, such as sinfo and scontrol.
#pragma once

#include <map>

#include "base/process/subprocess.hpp"

namespace fabricgate::cluster {

inline constexpr double slurm_call_seconds = 15;

// A command that is missing or times out has failed. Throws Error "input.limit" if it prints too much.
Subprocess::Outcome call_slurm(Loop& loop, std::vector<std::string> arguments, double seconds = slurm_call_seconds);

// The output of `call_slurm`. Null if the command failed.
std::optional<std::string> run_slurm(Loop& loop, std::vector<std::string> arguments);

struct SlurmNodeState {
  std::string state;   // as in "drained" or "idle*"; a star means that the node does not respond
  std::string reason;  // without the user and time that scontrol shows after it; empty if there is none
};

// Empty if Slurm does not answer. With `only`, it asks about that one node.
std::map<std::string, SlurmNodeState> slurm_node_states(Loop& loop, const std::string& only = {},
                                                        double seconds = slurm_call_seconds);

}  // namespace fabricgate::cluster
