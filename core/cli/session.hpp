#pragma once

#include "base/error.hpp"
#include "cli/launchers.hpp"
#include "workflow/gate/gate.hpp"

namespace fabricgate::cli {

using Work = std::function<void(const plan::Request& part, workflow::RunContext& context, Result& result)>;

void end_with_error(Result& result, const Error& error);

struct Preparation {
  bool tolerates_absence = false;
  // Called before a part's agents are started. If it returns false, they are not.
  std::function<bool(cluster::Launcher& launcher, const plan::Request& part)> approve;
};

// Starts agents as the flags say, does the work on them, and removes them again whatever happens. Signals interrupt
// the fleet, and not the process.
Result with_agents(const Invocation& invocation, const plan::Request& request, double default_timeout_seconds,
                   const Work& work, const Preparation& preparation = {});

}  // namespace fabricgate::cli
