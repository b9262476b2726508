#pragma once

#include "plan/selection.hpp"

namespace fabricgate::plan {

// A plugin that did not load, or whose detection fails, may be the nodes' real fabric. So if detection was left with
// only a fallback, this throws Error "plugin.failed" before anything is measured over it.
void refuse_blind_fallback(const config::Registry& registry, const Selection& selection,
                           const std::vector<NodeFacts>& nodes);

}  // namespace fabricgate::plan
