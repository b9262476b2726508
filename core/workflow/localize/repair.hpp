// Decides which part of a faulty node a ticket names, why, and what to do about it.
#pragma once

#include "workflow/localize/ticket.hpp"

namespace fabricgate::workflow {

struct RepairPlan {
  std::string part;
  std::string cause;  // as a lower-case clause; empty if nothing points at a part
  std::string action;
  std::vector<std::string> nics;   // the NICs that `part` names
  std::optional<Finding> finding;  // the finding, of `doctor` or of a trial, that explains the fault
};

// `findings` are the node's, from `doctor`. If one explains the fault, this sets the fault's `part`, `nic` and `pci`
// from it. A finding that the trials contradict, or that does no harm, explains nothing.
RepairPlan plan_repair(const Subject& subject, const std::vector<Finding>& findings, const FaultEvidence& evidence,
                       FaultyNode& fault);

// The node's compute NICs.
std::vector<Nic> nics_of(const Subject& subject);

}  // namespace fabricgate::workflow
