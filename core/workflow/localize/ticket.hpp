// A fault, in words that a supplier can act on without this program.
#pragma once

#include "workflow/localize/journal.hpp"

namespace fabricgate::workflow {

// Each gives the fault with its ticket, and adds its finding.
FaultyNode describe_fault(const Journal& journal, const search::Standing& standing, const search::Level& level,
                          const search::Dissection& dissection, bool intermittent, std::vector<Finding>& findings);
FaultySwitch describe_fault(const Journal& journal, const search::SwitchFault& fault, std::vector<Finding>& findings);

// For the user to run. The launcher says which scheduler there is.
std::vector<std::string> removal_commands(const std::vector<FaultyNode>& faulty, const std::string& launcher);

}  // namespace fabricgate::workflow
