#pragma once

#include "config/request/choice.hpp"

namespace fabricgate::plan {

// Selects the fabric of one class that all the nodes will use: the one in `choice`, or else the detected fabric with
// the most bandwidth. If the chosen fabric is missing on a node, nothing is selected; there is no fallback to another.
// `nics` limits detection to the NICs that the user named.
Selection select_fabric(const config::Registry& registry, const std::string& fabric_class, const Choice& choice,
                        const std::vector<NodeFacts>& nodes, const std::vector<std::string>& nics);

}  // namespace fabricgate::plan
