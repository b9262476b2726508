#include "workflow/localize/clearance.hpp"

#include <fmt/format.h>

#include "base/host_list.hpp"
#include "base/units.hpp"
#include "fabricgate/text.hpp"
#include "workflow/localize/conclusion.hpp"

namespace fabricgate::workflow {
namespace {

using search::Node;

bool is_measured_pair(const search::Reading& reading) {
  return reading.ending == TrialOutcome::measured && reading.trial.nodes.size() == 2 && !reading.trial.rail;
}

template <class Why>
Remainder remainder_of(const std::vector<Conditions>& found_with, Why why_open) {
  Remainder remainder;
  for (const Conditions& then : found_with) {
    std::string reason = why_open(then);
    if (reason.empty()) continue;
    if (remainder.open.empty()) remainder.reason = std::move(reason);
    remainder.open.push_back(then);
  }
  return remainder;
}

// When a NIC disappears, the next one may take its name. So the PCI address decides, where both are known.
bool is_same_nic(const UsedNic& one, const UsedNic& other) {
  const bool same_device = one.pci && other.pci ? one.pci == other.pci : lower(one.name) == lower(other.name);
  return same_device && (!one.port || !other.port || one.port == other.port);
}

// A pod gets any free virtual function of a card, so another function of the card can stand for one that is gone.
bool replaces(const UsedNic& nic, const UsedNic& gone, const Conditions& then, const NodeFacts& facts) {
  const auto bus = [](const std::string& pci) { return pci.substr(0, pci.rfind(':')); };
  return nic.pci && gone.pci && bus(*nic.pci) == bus(*gone.pci) &&
         std::ranges::count(facts.ports, *gone.pci, &RdmaPort::pci) == 0 &&
         std::ranges::count(facts.interfaces, *gone.pci, &NetInterface::pci) == 0 &&
         std::ranges::none_of(then.nics, [&](const UsedNic& other) { return is_same_nic(other, nic); });
}

void add_nodes_under(const Layout& layout, const Switch& top, std::set<std::string>& seen,
                     std::set<std::string>& nodes) {
  if (!seen.insert(top.name).second) return;
  nodes.insert(top.nodes.begin(), top.nodes.end());
  for (const Switch& lower : layout.switches) {
    if (has(top.switches, lower.name)) add_nodes_under(layout, lower, seen, nodes);
  }
}

}  // namespace

Clearance::Clearance(const Journal& journal, const Localization& now)
    : journal_(journal), now_(now), best_gbs_(journal.testbed.nodes.size()) {
  const Names healthy(now.healthy.begin(), now.healthy.end());
  for (Node node = 0; node < journal.testbed.nodes.size(); ++node) {
    if (healthy.contains(journal.testbed.nodes[node].name)) healthy_[journal.testbed.nodes[node].name] = node;
  }
  for (const FaultyNode& fault : now.faulty) faulty_.insert(fault.node);
  for (const search::Reading& reading : journal.readings) {
    if (!is_measured_pair(reading)) continue;
    for (const Node node : reading.trial.nodes) best_gbs_[node] = std::max(best_gbs_[node], reading.busbw_gbs);
  }
}

std::string Clearance::why_weaker(Node node, const Conditions& then) const {
  const Method& old = then.method;
  const Method& method = *now_.method;
  // With no fabric, the earlier search never ran.
  if (old.fabric.empty()) return "";
  if (method.fabric != old.fabric) return "this search ran over " + method.fabric + ", not over " + old.fabric;
  if (method.check != old.check) return "this search ran " + method.check + ", not " + old.check;
  if (old.gpudirect && !method.gpudirect) return "this search ran without GPUDirect RDMA";
  if (method.bytes < old.bytes)
    return "this search measured " + format_size(method.bytes) + ", less than the earlier " + format_size(old.bytes);
  const NodeFacts& facts = journal_.node_group.subjects[node].facts;
  const bool on_gpus = journal_.node_group.check->engine == Engine::nccl && facts.cuda;
  const int by_default = on_gpus ? static_cast<int>(facts.cuda->devices.size()) : 1;
  const int ranks = method.ranks_per_node.value_or(by_default);
  const int old_ranks = old.ranks_per_node.value_or(by_default);
  if (ranks >= old_ranks) return "";
  return fmt::format("this search ran {} on a node, fewer than the earlier {}", counted(ranks, "rank"), old_ranks);
}

std::string Clearance::why_idle(Node node, const Conditions& then) const {
  const Subject& subject = journal_.node_group.subjects[node];
  std::vector<UsedNic> passed;
  for (const BusyNic& busy : journal_.nics[node].busy) {
    if (busy.best_gbs > 0 && busy.best_gbs >= now_.slow_below_gbs.value_or(0)) passed.push_back(busy.nic);
  }
  std::vector<std::string> idle;
  bool has_unnamed = false;
  for (const UsedNic& suspect : then.nics) {
    if (!suspect.suspect) continue;
    has_unnamed = has_unnamed || suspect.name.empty();
    const auto stands_for_it = [&](const UsedNic& nic) {
      return is_same_nic(nic, suspect) || replaces(nic, suspect, then, subject.facts);
    };
    if (!suspect.name.empty() && std::ranges::none_of(passed, stands_for_it))
      idle.push_back(suspect.name + (suspect.pci ? " (PCI " + *suspect.pci + ")" : ""));
  }
  const std::string& name = journal_.testbed.nodes[node].name;
  if (!idle.empty()) return "nothing shows that " + join(idle) + " of " + name + " carried traffic in a passing trial";
  // A NIC with no name can only be counted.
  if (has_unnamed && passed.size() < then.nics.size())
    return fmt::format("{} passed on {}, fewer than the earlier {}", name, counted(passed.size(), "NIC"),
                       then.nics.size());
  if (has_unnamed && !now_.method->nics.empty() && now_.method->nics != then.method.nics)
    return "this search was given other NICs: " + join(now_.method->nics);

  // A node that is retested on only some of its NICs need reach only their share of the threshold.
  const bool on_fewer = passed.size() < then.nics.size();
  const double share = on_fewer ? static_cast<double>(passed.size()) / static_cast<double>(then.nics.size()) : 1;
  const double least_gbs = share * then.slow_below_gbs.value_or(0);
  if (best_gbs_[node] >= least_gbs) return "";
  return fmt::format("{} now reaches only {} GB/s, below the earlier threshold of {} GB/s", name,
                     format_figure(best_gbs_[node]), format_figure(least_gbs));
}

std::string Clearance::why_not_passed(const std::string& name, const Conditions& then) const {
  const auto node = healthy_.find(name);
  if (node == healthy_.end()) return "this search did not show " + name + " to be healthy";
  if (std::string reason = why_weaker(node->second, then); !reason.empty()) return reason;
  if (std::string reason = why_idle(node->second, then); !reason.empty()) return reason;
  if (!then.needs_soak || (then.partner && faulty_.contains(*then.partner))) return "";
  if (!now_.soak || !now_.complete) return "only a complete --soak can clear a fault that comes and goes";
  // A repeated --soak is rounded to milliseconds.
  if (now_.method->soak_seconds.value_or(0) + 0.001 >= then.method.soak_seconds.value_or(0)) return "";
  return fmt::format("this soak was shorter than the earlier one of {:.0f} s", *then.method.soak_seconds);
}

bool Clearance::has_passing_pair(const Conditions& then,
                                 const std::function<bool(const std::string&, const std::string&)>& test) const {
  const double least_gbs = std::max(now_.slow_below_gbs, then.slow_below_gbs).value_or(0);
  return std::ranges::any_of(journal_.readings, [&](const search::Reading& reading) {
    if (!is_measured_pair(reading) || reading.busbw_gbs < least_gbs) return false;
    const std::vector<std::string> pair = names_in(journal_.testbed, reading.trial.nodes);
    return test(pair[0], pair[1]) || test(pair[1], pair[0]);
  });
}

// Traffic crosses a leaf or a rail whenever a node on it passes. An uplink needs a pair with one node on each side, and
// a fault that only all the nodes together showed needs them all again.
std::string Clearance::why_not_crossed(const FaultySwitch& fault, const Localization& earlier,
                                       const Conditions& then) const {
  if (fault.place == SwitchPlace::leaf || fault.place == SwitchPlace::rail) return "";
  if (fault.place == SwitchPlace::fabric) {
    std::vector<std::string> left_out;
    std::ranges::copy_if(earlier.healthy, std::back_inserter(left_out),
                         [&](const std::string& node) { return !healthy_.contains(node) && !faulty_.contains(node); });
    if (!left_out.empty()) return "this search did not run " + fold_hosts(left_out) + " together with the other nodes";
    const auto is_passing_ring = [&](const search::Reading& reading) {
      return reading.trial.purpose == TrialPurpose::together && reading.ending == TrialOutcome::measured &&
             reading.busbw_gbs >=
                 journal_.testbed.share_of_pair(reading.trial.nodes.size()) * then.method.floor_gbs.value_or(0);
    };
    if (healthy_.size() > 2 && std::ranges::none_of(journal_.readings, is_passing_ring))
      return "all the nodes together did not pass with the earlier floor";
  }
  const Layout layout = earlier.topology.value_or(Layout());
  for (const Switch& below : layout.switches) {
    const auto is_witness = [&](const std::string& node) { return has(fault.witnesses, node); };
    const bool on_path = fault.place == SwitchPlace::uplink && std::ranges::any_of(below.nodes, is_witness);
    if (!on_path && !has(fault.switches, below.name)) continue;
    Names seen;
    Names under;
    add_nodes_under(layout, below, seen, under);
    const auto is_under = [&](const std::string& node) { return under.contains(node); };
    const auto crosses = [&](const std::string& one, const std::string& other) {
      return is_under(one) && !is_under(other);
    };
    // The top switch has no uplink.
    if (!std::ranges::all_of(earlier.healthy, is_under) && !has_passing_pair(then, crosses))
      return "no pair passed through the uplink of " + below.name;
  }
  return "";
}

Remainder Clearance::of_node(const std::string& node, const std::vector<Conditions>& found_with) const {
  return remainder_of(found_with, [&](const Conditions& then) { return why_not_passed(node, then); });
}

Remainder Clearance::of_path(const FailingPath& path) const {
  return remainder_of(path.found_with, [&](const Conditions& then) {
    const auto is_it = [&](const std::string& one, const std::string& other) {
      return path.nodes == std::vector{one, other};
    };
    if (std::string reason = why_not_passed(path.nodes.front(), then); !reason.empty()) return reason;
    return std::string(has_passing_pair(then, is_it) ? "" : "they did not pass together in this search");
  });
}

Remainder Clearance::of_switch(const FaultySwitch& fault, const Localization& earlier) const {
  return remainder_of(fault.found_with, [&](const Conditions& then) {
    if (!now_.complete) return std::string("this search did not finish");
    // The NICs that were recorded are those of the first witness.
    for (const std::string& witness : fault.witnesses) {
      const bool first = witness == fault.witnesses.front();
      if (std::string reason = why_not_passed(witness, first ? then : Conditions()); !reason.empty()) return reason;
    }
    return why_not_crossed(fault, earlier, then);
  });
}

}  // namespace fabricgate::workflow
