// The ticket of a host that a fleet's saved logs show to be faulty.
#pragma once

#include "workflow/analyze/comparison.hpp"

namespace fabricgate::workflow {

// `status` is the host's status in `found_by`. The other `kinds` may show that it is slow by itself.
FaultyNode describe_logged_fault(const std::string& host, const search::NodeStatus& status,
                                 const ComparedKind& found_by, const std::vector<ComparedKind>& kinds);

}  // namespace fabricgate::workflow
