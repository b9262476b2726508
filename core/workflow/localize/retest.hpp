// Supports `localize --from`: which nodes of an earlier search to test again, and with which settings.
#pragma once

#include <set>

#include "model/localization.hpp"

namespace fabricgate::workflow {

// Throws Error "input.result" if the file is not the result of a search.
Localization read_localization(const std::string& path);

// The method that found the first of the open faults and doubts, which a retest with other settings may have left open.
std::optional<Method> method_to_repeat(const Localization& earlier);

// That method's settings, as flag names and values. They are the defaults for flags that the user does not give.
std::map<std::string, std::string> inherited_flags(const Localization& earlier);

// The pairs that must pass to clear the earlier groups: for each group, a pair that failed between it and another. A
// retest that does not clear such a pair lists it in `paths`, which keeps the conditions that found the groups.
std::vector<FailingPath> paths_between_groups(const Localization& earlier);

// The earlier `paths`, and those between groups.
std::vector<FailingPath> paths_to_retest(const Localization& earlier);

// The earlier search's faulty and undecided nodes, the nodes that showed its switch and path faults, those of its
// groups, and enough healthy neighbours to be their partners. Only nodes in `reachable` are chosen, unless that list is
// empty.
std::set<std::string> nodes_to_retest(const Localization& earlier, const std::vector<std::string>& reachable);

}  // namespace fabricgate::workflow
