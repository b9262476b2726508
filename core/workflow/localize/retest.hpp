// After a repair: which nodes of an earlier search to test again.
#pragma once

#include <set>

#include "model/localization.hpp"

namespace fabricgate::workflow {

// Throws Error "input.result" if the file is no result of a search.
Localization read_localization(const std::string& path);

// What the flags leave open is as in the earlier search: each entry is a flag and its value.
std::map<std::string, std::string> inherited_flags(const Localization& earlier);

// Its faulty and undecided nodes, and the witnesses of its switch faults, with enough healthy neighbours to be their
// partners. They are all among `reachable`, unless that is empty.
std::set<std::string> nodes_to_retest(const Localization& earlier, const std::vector<std::string>& reachable);

// A node or a switch keeps its earlier class until new evidence replaces it.
void carry_over(const Localization& earlier, Localization& now, Judgement& judgement);

}  // namespace fabricgate::workflow
