#include "workflow/localize/ticket.hpp"

#include <fmt/format.h>

#include "base/finding_id.hpp"
#include "base/host_list.hpp"
#include "base/install.hpp"
#include "base/units.hpp"
#include "fabricgate/text.hpp"
#include "judge/readiness/inventory.hpp"
#include "workflow/localize/conclusion.hpp"

namespace fabricgate::workflow {
namespace {

constexpr std::size_t most_partners_in_ticket = 3;

std::string speed(std::optional<double> gbs) {
  return gbs ? format_figure(*gbs) + " GB/s" : "no measurement";
}

std::string reached_or_failed(std::optional<double> gbs) {
  return gbs ? "reached " + speed(gbs) : "failed";
}

std::string method(const Journal& journal) {
  const NodeGroup& node_group = journal.node_group;
  const std::string library = journal.sample && journal.sample->library ? ", " + *journal.sample->library : "";
  return fmt::format("Method: busbw of {} of {} over {} ({}{}), by fabricgate {}{}.", one_operation_of(node_group),
                     format_size(*node_group.settings.max_bytes), node_group.selection.plugin->name(),
                     node_group.check->name, library, version(), journal.staged ? ", on staged nodes" : "");
}

std::string label(const RailResult& rail) {
  return rail.nic + (rail.pci ? " (PCI " + *rail.pci + ")" : "");
}

std::vector<RailResult> rail_results(const Journal& journal, const search::PartDiagnosis& diagnosis) {
  const Subject& subject = journal.node_group.subjects[diagnosis.node];
  const auto& counter_increases = journal.nics[diagnosis.node].counter_increases;
  std::vector<RailResult> rails;
  for (std::size_t rail = 0; rail < subject.rails.size(); ++rail) {
    const Nic nic = subject.rails[rail].value_or(Nic{.name = fmt::format("{}{}", missing_nic_prefix, rail)});
    RailResult& result = rails.emplace_back(RailResult{nic.name});
    if (!nic.pci.empty()) result.pci = nic.pci;
    if (counter_increases.contains(nic.name)) result.counters = counter_increases.at(nic.name);
    if (diagnosis.rails.size() != subject.rails.size()) continue;
    result.busbw_gbs = diagnosis.rails[rail].own_gbs;
    result.healthy_gbs = diagnosis.rails[rail].healthy_gbs;
    result.slow = diagnosis.rails[rail].slow;
  }
  return rails;
}

void add_part_lines(const search::PartDiagnosis& diagnosis, const FaultyNode& fault, std::vector<std::string>& lines) {
  std::vector<std::string> healthy_nics;
  for (const RailResult& rail : fault.rails) {
    if (rail.slow == false) healthy_nics.push_back(rail.nic);
    std::vector<std::string> counters;
    for (const auto& [name, rise] : rail.counters) counters.push_back(fmt::format("{} +{}", name, rise));
    if (rail.slow == true) {
      lines.push_back(fmt::format("NIC {} {} when tested separately; healthy nodes reach {}.", label(rail),
                                  reached_or_failed(rail.busbw_gbs), speed(rail.healthy_gbs)));
    }
    if (!counters.empty()) lines.push_back("Counters of " + label(rail) + ": " + join(counters) + ".");
  }
  if (!healthy_nics.empty())
    lines.push_back("NICs that are healthy when tested separately: " + join(healthy_nics) + ".");
  if (diagnosis.alone.slow) {
    lines.push_back(fmt::format("Tested alone, without the network, the node is {}: it {}; healthy nodes reach {}.",
                                *diagnosis.alone.slow ? "still faulty" : "healthy", reached_or_failed(fault.alone_gbs),
                                speed(fault.healthy_alone_gbs)));
  }
}

// Adds a line for each NIC that flapped. Blames the NIC that flapped most, unless the rail trials already named one.
void add_flap_lines(const NicHistory& history, FaultyNode& fault, std::vector<std::string>& lines) {
  std::map<std::string, std::uint64_t> counts;
  for (const LinkFlap& flap : history.flaps.value_or(std::vector<LinkFlap>())) counts[flap.nic] += flap.count;
  std::uint64_t most = 0;
  for (const auto& [nic, count] : counts) {
    lines.push_back("The link of " + nic + " went down " + counted(count, "time") + ".");
    if (count <= most || (most == 0 && fault.nic)) continue;
    most = count;
    fault.nic = nic;
    fault.part = NodePart::nic;
  }
}

std::string switch_part(const search::SwitchFault& fault) {
  const std::string names = join(fault.switches, " and ");
  if (fault.place == SwitchPlace::fabric) return "the fabric as a whole";
  if (fault.place == SwitchPlace::uplink) {
    if (fault.switches.empty()) return "the uplinks";
    return (fault.switches.size() == 1 ? "the links of " : "the links between ") + names;
  }
  const std::string rail = fault.rail ? "rail " + std::to_string(*fault.rail) : "";
  if (names.empty()) return "the switches of " + (rail.empty() ? "the rails" : rail);
  return "switch " + names + (rail.empty() ? "" : ", " + rail);
}

// Says which NIC and switch port a rail is on one node, because rails have no labels in a rack.
std::string locate_rail(const Subject& subject, const std::string& node, const Nic& nic) {
  const std::string port = judge::inventory_of(subject.facts, {nic}, {}).nics.front().switch_port;
  return fmt::format("On {}, that rail is {}{}.", node, nic.name, port.empty() ? "" : ", cabled to " + port);
}

}  // namespace

void add_trial_errors(const ReadingDetails& trial, const std::string& node, FaultEvidence& evidence) {
  std::ranges::copy_if(trial.findings, std::back_inserter(evidence.errors), [&](const Finding& finding) {
    return is_error(finding) && finding.node.value_or(node) == node;
  });
}

FaultyNode describe_fault(const Journal& journal, const search::NodeStatus& status, const search::Level& level,
                          const search::PartDiagnosis& diagnosis, bool intermittent, std::vector<Finding>& findings) {
  FaultyNode fault{.node = journal.testbed.nodes[diagnosis.node].name,
                   .part = diagnosis.part,
                   .intermittent = intermittent,
                   .busbw_gbs = status.busbw_gbs,
                   .rails = rail_results(journal, diagnosis),
                   .alone_gbs = diagnosis.alone.own_gbs,
                   .healthy_alone_gbs = diagnosis.alone.healthy_gbs};
  // If the node's NICs could not be measured separately, no single NIC can be blamed. Nor can they all, if the pairs
  // used only one.
  if (fault.part == NodePart::nic && diagnosis.rails.size() != fault.rails.size())
    fault.part = fault.rails.empty() || uses_one_nic(*journal.node_group.check) ? NodePart::unknown : NodePart::network;
  if (fault.part == NodePart::nic)
    fault.nic = fault.rails[diagnosis.slow_rails.empty() ? 0 : diagnosis.slow_rails[0]].nic;
  FaultEvidence evidence{.engine = journal.node_group.check->engine};
  for (const std::size_t index : status.failed_readings) {
    const search::Reading& reading = journal.readings[index];
    const std::string& partner =
        journal.testbed.nodes[reading.trial.nodes[reading.trial.nodes[0] == diagnosis.node ? 1 : 0]].name;
    add_trial_errors(journal.details[index], fault.node, evidence);
    if (has(fault.failed_with, partner)) continue;
    fault.failed_with.push_back(partner);
    if (fault.failed_with.size() > most_partners_in_ticket) continue;
    evidence.lines.push_back(
        reading.ending == TrialOutcome::measured
            ? fmt::format("With healthy node {}, it reached {}; a healthy pair reaches {}.", partner,
                          speed(reading.busbw_gbs), speed(level.typical_gbs))
            : fmt::format("With healthy node {}, it failed: {}.", partner, journal.details[index].reason));
  }
  add_flap_lines(journal.nics[diagnosis.node], fault, evidence.lines);
  add_part_lines(diagnosis, fault, evidence.lines);
  evidence.summary = fmt::format("{} with {}", intermittent ? "failed intermittently" : "failed",
                                 counted(fault.failed_with.size(), "healthy partner"));
  if (journal.layout.switches.empty() && fault.part != NodePart::inside && !intermittent)
    evidence.caveat =
        "No topology was given. If no other tested node shares this node's switch, the switch may be the cause.";
  evidence.lines.push_back(method(journal));
  write_ticket(journal.node_group.subjects[diagnosis.node], evidence, fault);
  const std::string outcome = "the node " + evidence.summary;
  const Repair repair = fault.repair.value_or(Repair());
  findings.push_back({.id = intermittent ? "localize.intermittent"_id : "localize.node"_id,
                      .node = fault.node,
                      .device = fault.nic,
                      .message = repair.cause == outcome ? outcome : outcome + ". Likely cause: " + repair.cause,
                      .remedy = repair.action});
  return fault;
}

FaultySwitch describe_fault(const Journal& journal, const search::SwitchFault& fault, std::vector<Finding>& findings) {
  FaultySwitch described{.place = fault.place,
                         .certain = fault.certain,
                         .switches = fault.switches,
                         .rail = fault.rail,
                         .witnesses = names_in(journal.testbed, fault.example_nodes),
                         .busbw_gbs = fault.busbw_gbs,
                         .expected_gbs = fault.expected_gbs};
  described.ticket = {(fault.certain ? "Part: " : "Suspected part: ") + switch_part(fault) + ".",
                      "Action: " + fault.remedy,
                      "Evidence: " + fault.message + (fault.message.ends_with('.') ? "" : ".")};
  if (!described.witnesses.empty()) described.ticket.push_back("Seen with " + fold_hosts(described.witnesses) + ".");
  if (fault.rail && !fault.example_nodes.empty()) {
    const Subject& subject = journal.node_group.subjects[fault.example_nodes.front()];
    if (const auto& nic = subject.rails[*fault.rail])
      described.ticket.push_back(locate_rail(subject, described.witnesses.front(), *nic));
  }
  described.ticket.push_back(method(journal));
  findings.push_back({.id = "localize." + std::string(name_of(fault.place)),
                      .severity = fault.certain ? Severity::error : Severity::warning,
                      .message = fault.message,
                      .remedy = fault.remedy});
  return described;
}

}  // namespace fabricgate::workflow
