#pragma once

#include "workflow/runner/context.hpp"

namespace fabricgate::workflow {

// Throws Error "input.nodes" if two of the fleet's names reach one machine. Traffic between them would cross no link,
// and the node that one of them should reach would pass untested.
void refuse_aliases(const RunContext& context, const cluster::SurveyOutcome& surveyed);

}  // namespace fabricgate::workflow
