// Lays out a node's ticket: the part and the action, how to find the part, then the evidence and the method.
#include <set>

#include <fmt/format.h>

#include "base/install.hpp"
#include "fabricgate/text.hpp"
#include "judge/readiness/inventory.hpp"
#include "workflow/localize/repair.hpp"

namespace fabricgate::workflow {
namespace {

// Adds a line such as "Node gpu03: DGX H100, serial number 1654", from the facts that have a value.
void add_identity_line(const std::string& subject, const std::vector<std::pair<std::string, std::string>>& facts,
                       std::vector<std::string>& ticket) {
  std::vector<std::string> known;
  for (const auto& [label, value] : facts) {
    if (!value.empty()) known.push_back(label + value);
  }
  if (!known.empty()) ticket.push_back(subject + ": " + join(known) + ".");
}

void add_identities(const Subject& subject, const RepairPlan& plan, FaultyNode& fault) {
  std::vector<Nic> nics = nics_of(subject);
  std::erase_if(nics, [&](const Nic& nic) { return !has(plan.nics, nic.name); });
  // The blamed NIC leads. Of a device with several ports, a port that is not usable leads.
  std::ranges::stable_sort(nics, {}, [&](const Nic& nic) { return std::pair(nic.name != fault.nic, nic.usable); });
  const NodeInventory node = judge::inventory_of(subject.facts, nics, {});
  add_identity_line("Node " + fault.node, {{"", node.product}, {"serial number ", node.serial}}, fault.ticket);
  for (const NicInventory& nic : node.nics) {
    const bool has_siblings = std::ranges::count(nics, nic.name, &Nic::name) > 1;
    add_identity_line("NIC " + nic.name + (has_siblings ? fmt::format(" port {}", nic.port) : ""),
                      {{"", nic.model},
                       {"PCI ", nic.pci},
                       {"firmware ", nic.firmware},
                       {"serial number ", nic.serial},
                       {nic.guid.starts_with("0x") ? "GUID " : "MAC address ", nic.guid},
                       {"cabled to ", nic.switch_port}},
                      fault.ticket);
  }
  fault.repair->node_serial = node.serial;
  if (node.nics.empty()) return;
  fault.repair->serial = node.nics.front().serial;
  fault.repair->guid = node.nics.front().guid;
  fault.repair->switch_port = node.nics.front().switch_port;
}

std::string with_device(const Finding& finding) {
  const bool unnamed = finding.device && !contains(finding.message, *finding.device);
  return (unnamed ? "on " + *finding.device + ", " : "") + finding.message;
}

// Every other error must be repaired too, so it comes with its remedy, unless the ticket already has that.
void add_other_findings(const std::vector<Finding>& findings, const RepairPlan& plan,
                        std::vector<std::string>& ticket) {
  std::set<std::string> told;
  if (plan.finding) told.insert(with_device(*plan.finding));
  std::set<std::string> remedies{"", plan.action};
  for (const Severity severity : {Severity::error, Severity::warning}) {
    for (const Finding& finding : findings) {
      if (finding.severity != severity || !told.insert(with_device(finding)).second) continue;
      const bool with_remedy = is_error(finding) && remedies.insert(finding.remedy).second;
      ticket.push_back(fmt::format("{}: {}.{}", is_error(finding) ? "Also to repair" : "Also seen",
                                   with_device(finding), with_remedy ? " " + finding.remedy : ""));
    }
  }
}

// `measured` is false if the findings alone make the node faulty, so that the cause is certain.
void write_with_findings(const Subject& subject, const std::vector<Finding>& findings, const FaultEvidence& evidence,
                         bool measured, FaultyNode& fault) {
  if (fault.node.empty()) fault.node = subject.facts.host;
  const RepairPlan plan = plan_repair(subject, findings, evidence, fault);
  const std::string cause = plan.finding ? with_device(*plan.finding) : plan.cause;
  fault.repair = {
      .part = plan.part, .cause = cause.empty() ? "the node " + evidence.summary : cause, .action = plan.action};
  fault.ticket = {fmt::format("Part: {}, {}.", fault.node, plan.part), "Action: " + plan.action};
  add_identities(subject, plan, fault);
  fault.ticket.push_back(fmt::format(
      "{} {}. {}.", fault.node, evidence.summary,
      cause.empty() ? "The tests did not isolate a part" : (measured ? "Likely cause: " : "Cause: ") + cause));
  const bool has_method = !evidence.lines.empty() && evidence.lines.back().starts_with("Method:");
  fault.ticket.insert(fault.ticket.end(), evidence.lines.begin(), evidence.lines.end() - (has_method ? 1 : 0));
  if (!plan.finding && !evidence.caveat.empty()) fault.ticket.push_back(evidence.caveat);
  add_other_findings(findings, plan, fault.ticket);
  if (has_method) fault.ticket.push_back(evidence.lines.back());
}

}  // namespace

void write_ticket(const Subject& subject, const FaultEvidence& evidence, FaultyNode& fault) {
  write_with_findings(subject, subject.readiness, evidence, /*measured=*/true, fault);
}

FaultyNode describe_unready(const Subject& subject, const std::vector<Finding>& errors) {
  std::vector<Finding> findings = errors;
  findings.insert(findings.end(), subject.readiness.begin(), subject.readiness.end());
  FaultyNode fault{.node = errors.front().node.value_or(subject.facts.host)};
  write_with_findings(
      subject, findings,
      {.summary = "failed the checks of its hardware and settings",
       .lines = {fmt::format("Method: the checks of `fabricgate doctor`, which send no traffic, by fabricgate {}.",
                             version())}},
      /*measured=*/false, fault);
  return fault;
}

}  // namespace fabricgate::workflow
