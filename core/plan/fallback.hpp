#pragma once

#include "plan/selection.hpp"

namespace fabricgate::plan {

// Throws Error "plugin.failed" if detection selected a fallback fabric, such as sockets, while another plugin failed to
// load or to detect. The failed plugin may be the one for the nodes' real fabric, so measuring the fallback would
// mislead.
void refuse_blind_fallback(const config::Registry& registry, const Selection& selection,
                           const std::vector<NodeFacts>& nodes);

}  // namespace fabricgate::plan
