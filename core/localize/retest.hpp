// After a repair: which nodes of an earlier search to test again.
#pragma once

#include <set>

#include "localize/localization.hpp"

namespace fabricgate {

// Throws Error "input.result" if the file is no result of a search.
Localization read_localization(const std::string& path);

// Its faulty and undecided nodes, and the witnesses of its switch faults, with enough healthy neighbours to be their
// partners. They are all among `reachable`, unless that is empty.
std::set<std::string> nodes_to_retest(const Localization& earlier, const std::vector<std::string>& reachable);

}  // namespace fabricgate
