#pragma once

#include "judge/links/links.hpp"
#include "model/link_rules.hpp"

namespace fabricgate::judge {

// Judges the bit error rates, the FEC histogram and the module's sensors. None of them needs an earlier reading.
std::vector<Finding> check_cable(const NodeFacts& node, const LinkStatus& link, const LinkRules& rules);

}  // namespace fabricgate::judge
