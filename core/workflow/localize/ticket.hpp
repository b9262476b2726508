// Writes a ticket for each fault: a few lines that a supplier can act on without fabricgate.
#pragma once

#include "workflow/localize/journal.hpp"

namespace fabricgate::workflow {

// How the name of a RailResult begins if the node has no NIC on that rail.
inline constexpr std::string_view missing_nic_prefix = "the missing NIC of rail ";

// Both overloads return the fault with its ticket, and append its finding to `findings`.
FaultyNode describe_fault(const Journal& journal, const search::NodeStatus& status, const search::Level& level,
                          const search::PartDiagnosis& diagnosis, bool intermittent, std::vector<Finding>& findings);
FaultySwitch describe_fault(const Journal& journal, const search::SwitchFault& fault, std::vector<Finding>& findings);

// The ticket of a node whose facts alone show a fault. `errors` are the findings that show it; there is at least one.
FaultyNode describe_unready(const Subject& subject, const std::vector<Finding>& errors);

// What the tests showed about a faulty node.
struct FaultEvidence {
  std::string summary;  // continues a sentence that starts with the node's name: "failed with 2 healthy partners"
  std::vector<std::string> lines;  // sentences; a last one that starts with "Method:" also ends the ticket
  std::string caveat;              // a sentence on what else may be the cause; left out if a finding explains the fault
  std::optional<Engine> engine;    // of the tests; if null, nccl where CUDA offers a GPU
  std::vector<Finding> errors;     // see add_trial_errors
};

// Keeps the errors of a failed trial that do not name another node.
void add_trial_errors(const ReadingDetails& trial, const std::string& node, FaultEvidence& evidence);

// Sets the fault's `repair` and `ticket`, from its `part` and `nic` and from what is known of the node.
// If a finding in the subject's `readiness` explains the fault, it also sets `part`, `nic` and `pci` from that finding.
void write_ticket(const Subject& subject, const FaultEvidence& evidence, FaultyNode& fault);

}  // namespace fabricgate::workflow
