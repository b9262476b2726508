// Compares the saved runs of a fleet, to find its faulty nodes, bad paths and groups.
#pragma once

#include "model/localization.hpp"
#include "workflow/analyze/analysis.hpp"

namespace fabricgate::workflow {

// Adds what the comparison found to `result`, which must be `analysis.result()`. Every run keeps its own verdict, so
// the result can only get worse. Null, with `result` unchanged, if no kind of run was made on several sets of hosts.
std::optional<Localization> compare_fleet(const Analysis& analysis, Result& result);

}  // namespace fabricgate::workflow
