#include "workflow/localize/conditions.hpp"

#include "workflow/localize/nic_traffic.hpp"
#include "workflow/localize/ticket.hpp"

namespace fabricgate::workflow {
namespace {

using search::Node;

bool is_blamed(const FaultyNode& fault, const RailResult& rail) {
  return fault.part == NodePart::nic && (rail.nic == fault.nic || rail.slow == true);
}

bool has_carried(const NicHistory& history, const std::optional<Nic>& nic) {
  return nic && std::ranges::any_of(history.busy, [&](const BusyNic& busy) {
           return busy.nic.name == nic->name && busy.nic.port.value_or(nic->port) == nic->port;
         });
}

bool is_same_test(const Conditions& one, const Conditions& other) {
  const auto key = [](const Conditions& each) {
    const Method& method = each.method;
    return std::tie(method.check, method.fabric, method.nics, method.bytes, method.ranks_per_node, method.gpudirect,
                    each.nics);
  };
  return key(one) == key(other);
}

}  // namespace

ConditionsRecorder::ConditionsRecorder(const Journal& journal, Method method, const std::optional<search::Level>& level)
    : journal_(journal), method_(std::move(method)) {
  if (level) slow_below_gbs_ = level->slow_below_gbs;
  for (Node node = 0; node < journal.nics.size(); ++node) {
    const std::vector<std::optional<Nic>>& rails = journal.node_group.subjects[node].rails;
    for (std::size_t rail = 0; rail < rails.size(); ++rail) {
      if (has_carried(journal.nics[node], rails[rail])) busy_rails_.insert(rail);
    }
  }
}

Conditions ConditionsRecorder::of_node(Node node) const {
  return of_rails(node, {});
}

Conditions ConditionsRecorder::of_rails(Node node, const std::set<std::size_t>& rails) const {
  Conditions conditions{.method = method_, .slow_below_gbs = slow_below_gbs_};
  const std::vector<std::optional<Nic>>& own = journal_.node_group.subjects[node].rails;
  const NicHistory& history = journal_.nics[node];
  // With one rail there are no trials of rails, so the blame on it is only a guess at the NIC that the pairs used.
  const bool narrowed = !rails.empty() && (own.size() > 1 || history.busy.empty());
  // A NIC that is down or missing carried nothing, so go by the rails that the other nodes used.
  for (std::size_t rail = 0; rail < own.size(); ++rail) {
    const bool blamed = narrowed && rails.contains(rail);
    if (!blamed && !busy_rails_.contains(rail)) continue;
    conditions.nics.push_back(own[rail] ? as_used_nic(*own[rail]) : UsedNic());
    conditions.nics.back().suspect = blamed || !narrowed;
  }
  for (const BusyNic& busy : history.busy) {
    if (std::ranges::count(conditions.nics, busy.nic.name, &UsedNic::name) != 0) continue;
    conditions.nics.push_back(busy.nic);
    conditions.nics.back().suspect = !narrowed;
  }
  return conditions;
}

Conditions ConditionsRecorder::of_fault(Node node, const FaultyNode& fault) const {
  std::set<std::size_t> blamed;
  for (std::size_t rail = 0; rail < fault.rails.size(); ++rail) {
    if (is_blamed(fault, fault.rails[rail])) blamed.insert(rail);
  }
  Conditions conditions = of_rails(node, blamed);
  conditions.needs_soak = fault.intermittent;
  return conditions;
}

void infer_conditions(Localization& search, std::size_t nics_in_use) {
  const Conditions general{.method = search.method.value_or(Method()),
                           .nics = std::vector<UsedNic>(nics_in_use),
                           .slow_below_gbs = search.slow_below_gbs};
  for (FaultyNode& fault : search.faulty) {
    if (!fault.found_with.empty()) continue;
    Conditions& conditions = fault.found_with.emplace_back(general);
    conditions.needs_soak = fault.intermittent;
    if (fault.nic || !fault.rails.empty()) conditions.nics.clear();
    for (const RailResult& rail : fault.rails) {
      conditions.nics.push_back({.name = rail.nic.starts_with(missing_nic_prefix) ? "" : rail.nic,
                                 .pci = rail.pci,
                                 .suspect = !fault.nic || rail.nic == fault.nic || is_blamed(fault, rail)});
    }
    if (fault.nic && fault.rails.empty()) conditions.nics.push_back({.name = *fault.nic, .pci = fault.pci});
  }
  for (Doubt& doubt : search.doubts) {
    if (!doubt.found_with.empty()) continue;
    doubt.found_with = {{.method = general.method, .needs_soak = search.soak.has_value()}};
    if (search.complete) doubt.found_with.front().nics = general.nics;
  }
  for (FaultySwitch& fault : search.switches) {
    if (fault.found_with.empty()) fault.found_with = {general};
  }
  for (FailingPath& path : search.paths) {
    if (path.found_with.empty()) path.found_with = {general};
  }
}

void merge_conditions(const std::vector<Conditions>& earlier, std::vector<Conditions>& now) {
  for (const Conditions& old : earlier) {
    const auto same = std::ranges::find_if(now, [&](const Conditions& each) { return is_same_test(each, old); });
    if (same == now.end()) {
      now.push_back(old);
      continue;
    }
    same->slow_below_gbs = std::max(same->slow_below_gbs, old.slow_below_gbs);
    if (!old.needs_soak) continue;
    same->partner = !same->needs_soak || same->partner == old.partner ? old.partner : std::nullopt;
    same->method.soak_seconds = std::max(same->method.soak_seconds, old.method.soak_seconds);
    same->needs_soak = true;
  }
}

}  // namespace fabricgate::workflow
