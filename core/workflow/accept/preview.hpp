// `accept --dry-run`. It starts nothing, so it knows of the nodes only what the user has stated.
#pragma once

#include "workflow/accept/stages.hpp"

namespace fabricgate::workflow::accept {

// Returns a result with the plan, and a note of what the plan assumes. Throws Error "input.topology" if the layout does
// not fit the nodes. `nodes` may be empty, if `count` says how many the scheduler will choose.
Document preview_stages(const plan::Request& request, const std::vector<std::string>& nodes, std::size_t count,
                        const Options& options, Ledger ledger);

}  // namespace fabricgate::workflow::accept
