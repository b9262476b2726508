// Supports `localize --from`: which nodes of an earlier search to test again, and what to keep from its result.
#pragma once

#include <set>

#include "model/localization.hpp"

namespace fabricgate::workflow {

// Throws Error "input.result" if the file is not the result of a search.
Localization read_localization(const std::string& path);

// The earlier search's settings, as flag names and values. They are the defaults for flags that the user does not give.
std::map<std::string, std::string> inherited_flags(const Localization& earlier);

// The earlier search's faulty and undecided nodes, the nodes that showed its switch faults, and enough healthy
// neighbours to be their partners. Only nodes in `reachable` are chosen, unless that list is empty.
std::set<std::string> nodes_to_retest(const Localization& earlier, const std::vector<std::string>& reachable);

// Merges the earlier result into `now`. A node or a switch keeps its earlier status until new evidence replaces it.
void carry_over(const Localization& earlier, Localization& now, Judgement& judgement);

}  // namespace fabricgate::workflow
