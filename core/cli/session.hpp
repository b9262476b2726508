#pragma once

#include "cli/launchers.hpp"
#include "pipeline/gate.hpp"

namespace fabricgate {

using Work = std::function<void(const Request& part, Venue& venue, Result& result)>;

// Starts agents as the flags say, does the work on them, and removes them again whatever happens. Signals interrupt
// the fleet, and not the process.
Result with_agents(const Invocation& invocation, const Request& request, double default_timeout_seconds,
                   const Work& work);

}  // namespace fabricgate
