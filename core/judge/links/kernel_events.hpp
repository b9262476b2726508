#pragma once

#include "fabricgate/facts.hpp"
#include "model/link_rules.hpp"
#include "model/protocol/link_facts.hpp"

namespace fabricgate::judge {

bool lasts_until_reboot(const KernelEvent& event, const LinkRules& rules);

// Judges the Xid and SXid lines from the sequence number `first_new` on, and older ones whose fault lasts until a
// reboot. If `first_new` is null, any line may be old and its fault repaired, so only lasting faults are errors.
std::vector<Finding> judge_kernel_events(const NodeFacts& node, const std::vector<KernelEvent>& events,
                                         std::optional<std::uint64_t> first_new, const LinkRules& rules);

}  // namespace fabricgate::judge
