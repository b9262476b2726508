#include "workflow/localize/ticket.hpp"

#include <fmt/format.h>

#include "base/finding_id.hpp"
#include "base/host_list.hpp"
#include "base/install.hpp"
#include "base/units.hpp"
#include "fabricgate/shell.hpp"
#include "fabricgate/text.hpp"
#include "workflow/localize/conclusion.hpp"

namespace fabricgate::workflow {
namespace {

std::string speed(std::optional<double> gbs) {
  return gbs ? format_figure(*gbs) + " GB/s" : "no figure";
}

std::string method(const Journal& journal) {
  const NodeGroup& node_group = journal.node_group;
  const std::string library = journal.sample && journal.sample->library ? ", " + *journal.sample->library : "";
  return fmt::format("Method: busbw of an all-reduce of {} over {} ({}{}), by fabricgate {}{}.",
                     format_size(*node_group.settings.max_bytes), node_group.selection.plugin->name(),
                     node_group.check->name, library, version(), journal.staged ? ", on staged nodes" : "");
}

std::string label(const RailResult& rail) {
  return rail.nic + (rail.pci ? " (PCI " + *rail.pci + ")" : "");
}

std::vector<RailResult> rail_results(const Journal& journal, const search::Dissection& dissection) {
  const Subject& subject = journal.node_group.subjects[dissection.node];
  const auto& risen = journal.nics[dissection.node].risen;
  std::vector<RailResult> rails;
  for (std::size_t rail = 0; rail < subject.rails.size(); ++rail) {
    const Nic nic = subject.rails[rail].value_or(Nic{.name = fmt::format("the missing NIC of rail {}", rail)});
    RailResult& result = rails.emplace_back(RailResult{nic.name});
    if (!nic.pci.empty()) result.pci = nic.pci;
    if (risen.contains(nic.name)) result.counters = risen.at(nic.name);
    if (dissection.rails.size() != subject.rails.size()) continue;
    result.busbw_gbs = dissection.rails[rail].own_gbs;
    result.healthy_gbs = dissection.rails[rail].healthy_gbs;
    result.slow = dissection.rails[rail].slow;
  }
  return rails;
}

std::string where_it_lies(const Journal& journal, const FaultyNode& fault) {
  if (fault.part == NodePart::nic) return "its NIC " + *fault.nic + ", or that NIC's cable or switch port";
  if (fault.part == NodePart::network) return "all its NICs, or what they share";
  if (fault.part == NodePart::unknown) return "no part that the further trials could single out";
  return journal.node_group.check->engine == Engine::nccl ? "its GPUs or NVLink" : "the host itself";
}

std::string repair(const FaultyNode& fault) {
  if (fault.part == NodePart::nic)
    return "Reseat or swap that cable and its optics, then try another switch port or NIC.";
  if (fault.part == NodePart::network)
    return "Check its PCIe links, NIC firmware and settings with `fabricgate doctor`.";
  if (fault.part == NodePart::inside)
    return "Check dmesg, throttling and stray processes, and run the vendor's diagnostics.";
  return "Read the findings for this node, and run `fabricgate doctor` on it.";
}

void add_part_lines(const Journal& journal, const search::Dissection& dissection, FaultyNode& fault) {
  std::size_t sound = 0;
  for (const RailResult& rail : fault.rails) {
    if (rail.slow == false) ++sound;
    std::vector<std::string> counters;
    for (const auto& [name, rise] : rail.counters) counters.push_back(fmt::format("{} +{}", name, rise));
    if (rail.slow == true) {
      fault.ticket.push_back(fmt::format("NIC {} by itself: {}, against {} on healthy nodes.", label(rail),
                                         rail.busbw_gbs ? speed(rail.busbw_gbs) : "failed", speed(rail.healthy_gbs)));
    }
    if (!counters.empty()) fault.ticket.push_back("Counters of " + label(rail) + ": " + join(counters) + ".");
  }
  if (sound != 0)
    fault.ticket.push_back(fmt::format("Sound by themselves: {} of its {} NICs.", sound, fault.rails.size()));
  if (dissection.alone.slow) {
    fault.ticket.push_back(fmt::format("Alone, with no network, it is {}: {}, against {} on healthy nodes.",
                                       *dissection.alone.slow ? "faulty too" : "sound",
                                       fault.alone_gbs ? speed(fault.alone_gbs) : "failed",
                                       speed(fault.healthy_alone_gbs)));
  }
  const Subject& subject = journal.node_group.subjects[dissection.node];
  for (const RdmaPort& port : subject.facts.ports) {
    if (port.device == fault.nic && !port.firmware.empty())
      fault.ticket.push_back(fmt::format("{} is model {}, with firmware {}.", port.device, port.model, port.firmware));
  }
  for (const Finding& finding : subject.readiness) {
    if (finding.severity != Severity::info) fault.ticket.push_back("Also seen: " + finding.message + ".");
  }
}

// Names what flapped most.
void add_flap_lines(const NicHistory& history, FaultyNode& fault) {
  std::map<std::string, std::uint64_t> counts;
  for (const LinkFlap& flap : history.flaps.value_or(std::vector<LinkFlap>())) counts[flap.nic] += flap.count;
  std::uint64_t most = 0;
  for (const auto& [nic, count] : counts) {
    fault.ticket.push_back("The link of " + nic + " went down " + counted(count, "time") + ".");
    if (count <= most || (most == 0 && fault.nic)) continue;
    most = count;
    fault.nic = nic;
    fault.part = NodePart::nic;
  }
}

std::string drain_reason(const FaultyNode& fault) {
  if (fault.nic) return "NIC " + *fault.nic;
  if (fault.intermittent) return "intermittent";
  if (fault.failed_with.empty()) return "has less than expected";
  return fault.busbw_gbs ? "slow all-reduce" : "fails an all-reduce";
}

}  // namespace

FaultyNode describe_fault(const Journal& journal, const search::Standing& standing, const search::Level& level,
                          const search::Dissection& dissection, bool intermittent, std::vector<Finding>& findings) {
  FaultyNode fault{.node = journal.field.members[dissection.node].name,
                   .part = dissection.part,
                   .intermittent = intermittent,
                   .busbw_gbs = standing.busbw_gbs,
                   .rails = rail_results(journal, dissection),
                   .alone_gbs = dissection.alone.own_gbs,
                   .healthy_alone_gbs = dissection.alone.healthy_gbs};
  // Where several NICs cannot be measured one by one, none of them can be named.
  if (fault.part == NodePart::nic && dissection.rails.size() != fault.rails.size())
    fault.part = fault.rails.empty() ? NodePart::unknown : NodePart::network;
  if (fault.part == NodePart::nic)
    fault.nic = fault.rails[dissection.slow_rails.empty() ? 0 : dissection.slow_rails[0]].nic;
  for (const std::size_t index : standing.against) {
    const search::Reading& reading = journal.readings[index];
    const std::string& partner =
        journal.field.members[reading.trial.nodes[reading.trial.nodes[0] == dissection.node ? 1 : 0]].name;
    if (has(fault.failed_with, partner)) continue;
    fault.failed_with.push_back(partner);
    if (fault.failed_with.size() > 3) continue;
    fault.ticket.push_back(
        reading.ending == TrialOutcome::measured
            ? fmt::format("With healthy {}: {}, against {} for a sound pair.", partner, speed(reading.busbw_gbs),
                          speed(level.typical_gbs))
            : fmt::format("With healthy {}, it failed: {}.", partner, journal.remarks[index].reason));
  }
  add_flap_lines(journal.nics[dissection.node], fault);
  add_part_lines(journal, dissection, fault);
  for (const RailResult& rail : fault.rails) {
    if (rail.nic == fault.nic) fault.pci = rail.pci;
  }
  const std::string gist =
      fmt::format("{} with {}; the fault is in {}", intermittent ? "fails now and then" : "fails",
                  counted(fault.failed_with.size(), "healthy partner"), where_it_lies(journal, fault));
  fault.ticket.insert(fault.ticket.begin(), fault.node + " " + gist + ".");
  if (journal.layout.switches.empty() && fault.part != NodePart::inside && !intermittent)
    fault.ticket.push_back(
        "No topology was given: if it is the only node tested on its switch, that switch is not ruled out.");
  fault.ticket.push_back(method(journal));
  fault.ticket.push_back("Next: " + repair(fault));
  findings.push_back({.id = intermittent ? "localize.intermittent"_id : "localize.node"_id,
                      .node = fault.node,
                      .device = fault.nic,
                      .message = "it " + gist,
                      .remedy = repair(fault)});
  return fault;
}

FaultySwitch describe_fault(const Journal& journal, const search::SwitchFault& fault, std::vector<Finding>& findings) {
  FaultySwitch described{
      fault.place,     fault.certain,     fault.switches, fault.rail, names_in(journal.field, fault.witnesses),
      fault.busbw_gbs, fault.expected_gbs};
  described.ticket = {fault.message + (fault.message.ends_with('.') ? "" : ".")};
  if (!described.witnesses.empty()) described.ticket.push_back("Seen with " + fold_hosts(described.witnesses) + ".");
  if (fault.rail && !fault.witnesses.empty()) {
    if (const auto& nic = journal.node_group.subjects[fault.witnesses.front()].rails[*fault.rail])
      described.ticket.push_back("On " + described.witnesses.front() + ", that rail is " + nic->name + ".");
  }
  described.ticket.push_back(method(journal));
  described.ticket.push_back("Next: " + fault.remedy);
  findings.push_back({.id = "localize." + std::string(name_of(fault.place)),
                      .severity = fault.certain ? Severity::error : Severity::warning,
                      .message = fault.message,
                      .remedy = fault.remedy});
  return described;
}

std::vector<std::string> removal_commands(const std::vector<FaultyNode>& faulty, const std::string& launcher) {
  std::vector<std::string> commands;
  if (faulty.empty()) return commands;
  std::string cordon = "kubectl cordon";
  for (const FaultyNode& fault : faulty) {
    cordon += " " + shell_word(fault.node);
    if (launcher == "kubernetes") continue;
    const std::string reason = "fabricgate: " + drain_reason(fault);
    commands.push_back("scontrol update NodeName=" + shell_word(fault.node) +
                       " State=DRAIN Reason=" + shell_word(reason));
  }
  if (launcher != "slurm") commands.push_back(cordon);
  return commands;
}

}  // namespace fabricgate::workflow
