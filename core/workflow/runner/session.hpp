// Starts the agents for a command, and removes them again.
#pragma once

#include "base/error.hpp"
#include "cluster/launchers/launcher.hpp"
#include "workflow/runner/context.hpp"

namespace fabricgate::workflow {

// How a command reaches its nodes.
struct Session {
  std::function<std::unique_ptr<cluster::Launcher>(Loop&)> make_launcher;
  double timeout_seconds = 0;  // for the whole command
  std::string out;             // the folder for raw evidence; empty to keep none
  ShowProgress progress;
  std::vector<Finding> warnings;  // warnings about the launcher options, to add to the result
  bool strict = false;            // a node that the launcher leaves out fails the command
};

// `part` is the part of the request that these agents serve. See Launcher::divide.
using Work = std::function<void(const plan::Request& part, RunContext& context, Result& result)>;

struct LaunchOptions {
  bool tolerates_absence = false;     // go on without the nodes whose agent does not start
  bool drops_stragglers = false;      // and without those that are much slower to start than the others
  bool tolerates_shortfalls = false;  // go on without the nodes that lack devices
  // Called before a part's agents are started, and may change the part. If it returns false, that part is skipped.
  std::function<bool(cluster::Launcher& launcher, plan::Request& part)> approve;
  // Called once, before the launcher has planned anything.
  std::function<void(cluster::Launcher& launcher)> prepare;
  // Called once the agents are gone, but before a Slurm job gives its nodes to others. Not called if `with_agents`
  // throws. `launch` is what `with_agents` will return, apart from any finding about giving up the nodes.
  std::function<void(const Result& launch)> conclude;
};

// Starts the agents, calls `work`, and removes the agents even if that throws. While this function runs, SIGINT,
// SIGTERM and SIGHUP interrupt the fleet instead of ending the process, unless they were ignored at start.
Result with_agents(const Session& session, const plan::Request& request, const Work& work,
                   const LaunchOptions& options = {});

// Adds the error as a finding, and records the verdict `error`.
void end_with_error(Result& result, const Error& error);

}  // namespace fabricgate::workflow
