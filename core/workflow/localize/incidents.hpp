// Trials that ended in an error which no reported fault explains. The node search weighs such a trial against later
// passes, as it does a slow one. But noise does not cause a wrong sum, a crash or a hang, so a pass does not undo one.
#pragma once

#include <functional>

#include "workflow/localize/journal.hpp"

namespace fabricgate::workflow {

// The unexplained errors that one node may have caused.
struct Incident {
  std::string reason;
  std::string next_test;
  std::optional<std::size_t> rail;      // set if they all were on this one rail
  std::optional<search::Node> partner;  // set if this is the only other node that may have caused them
};

// `is_faulty` tells whether a node is known to be faulty, and so explains the errors of its trials.
std::map<search::Node, Incident> find_incidents(const Journal& journal, const search::Classes& classes,
                                                const std::vector<search::SwitchFault>& switch_faults,
                                                const std::function<bool(search::Node)>& is_faulty);

// The nodes of a reading on which a rank died.
std::vector<search::Node> crashed_nodes(const Journal& journal, std::size_t reading);

// These start on a node. A fault in the network stalls or breaks a connection instead.
bool is_wrong_sum_or_crash(const Finding& finding);

}  // namespace fabricgate::workflow
