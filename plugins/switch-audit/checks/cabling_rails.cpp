// Checks that NIC n of every server is cabled to the leaf of rail n.
#include "cabling.hpp"
#include "fabricgate/text.hpp"

namespace switch_audit {
namespace {

using namespace fabricgate;
using Servers = std::vector<ServerRails>;

constexpr const char* rails_check = "rails";

struct RailLayout {
  std::vector<End> mixed_leaves;  // leaves that carry every rail
  std::size_t leaves = 0;
  bool optimised = false;  // most NICs are on a leaf that carries only some of the rails
};

RailLayout layout_of(const Servers& servers, std::size_t rails) {
  std::map<std::string, std::map<std::size_t, int>> nics;
  int all = 0;
  for (const ServerRails& server : servers) {
    for (std::size_t rail = 0; rail < server.leaves.size(); ++rail) {
      if (server.leaves[rail].empty()) continue;
      ++nics[server.leaves[rail]][rail];
      ++all;
    }
  }
  RailLayout layout{.leaves = nics.size()};
  int on_rails = 0;
  for (auto& [leaf, counts] : nics) {
    const int most = most_common(counts).second;
    std::erase_if(counts, [&](const auto& each) { return each.second * 2 <= most; });
    if (counts.size() >= rails) {
      layout.mixed_leaves.push_back({leaf, ""});
    } else {
      for (const auto& [rail, count] : counts) on_rails += count;
    }
  }
  layout.optimised = on_rails * 2 > all;
  return layout;
}

struct MisplacedCable {
  const Link* link = nullptr;
  std::string expected_leaf;
};

void report_misplaced(CablingAudit& audit, const std::vector<MisplacedCable>& misplaced) {
  std::multimap<std::pair<std::string, std::string>, const Link*> unpaired;
  std::map<const Link*, const Link*> partners;
  for (const MisplacedCable& cable : misplaced) {
    const auto partner = unpaired.find({cable.expected_leaf, cable.link->upper.device});
    if (partner == unpaired.end()) {
      unpaired.emplace(std::pair(cable.link->upper.device, cable.expected_leaf), cable.link);
      continue;
    }
    partners.insert({{cable.link, partner->second}, {partner->second, cable.link}});
    unpaired.erase(partner);
  }
  for (const auto& [link, expected_leaf] : misplaced) {
    Fault fault{"cabling.rail", "the cable from " + name_of(link->lower) + " is plugged into " + name_of(link->upper),
                "Move it to a free port of " + expected_leaf + "."};
    if (const auto partner = partners.find(link); partner != partners.end()) {
      fault.message += ", but belongs in " + name_of(partner->second->upper) + "; it is swapped with the cable from " +
                       name_of(partner->second->lower);
      fault.remedy = "Swap the two cables.";
    } else {
      fault.message += ", but belongs in " + expected_leaf + " with the rest of its rail";
    }
    audit.report.add(fault, {link->upper});
    audit.explain(link->lower);
    audit.explain(link->upper);
    audit.affected.insert(expected_leaf);
  }
}

void find_misplaced(CablingAudit& audit, const Servers& servers) {
  std::vector<MisplacedCable> misplaced;
  for (const ServerRails& server : servers) {
    std::vector<std::string> disputed;
    for (std::size_t rail = 0; rail < server.links.size(); ++rail) {
      const Link* link = server.links[rail];
      const std::string& expected_leaf = server.expected[rail];
      if (link == nullptr || expected_leaf.empty() || link->upper.device == expected_leaf ||
          audit.explained.contains(link->lower))
        continue;
      if (server.tied_with.empty()) {
        misplaced.push_back({link, expected_leaf});
      } else {
        disputed.push_back(link->lower.port + " (" + link->upper.device + " versus " + expected_leaf + ")");
        audit.affected.insert({expected_leaf, link->upper.device});
      }
    }
    if (disputed.empty()) continue;
    audit.report.add({"cabling.rail",
                      server.name + " and " + server.tied_with + " are cabled to different leaves on " +
                          join(disputed) + ", and no majority shows which is right",
                      "Add the cable plan to the audit, or trace the cables of both servers."});
  }
  report_misplaced(audit, misplaced);
}

// Reports a NIC that most servers have cabled, but that is missing from the leaf of its rail.
void find_absent(CablingAudit& audit, const Servers& servers) {
  std::map<std::string, std::size_t> cabled;
  for (const ServerRails& server : servers) {
    for (std::size_t rail = 0; rail < server.links.size(); ++rail)
      cabled[server.ports[rail]] += server.links[rail] != nullptr ? 1 : 0;
  }
  for (const ServerRails& server : servers) {
    for (std::size_t rail = 0; rail < server.links.size(); ++rail) {
      const std::string& expected_leaf = server.expected[rail];
      const End nic{server.name, server.ports[rail]};
      if (server.links[rail] != nullptr || !audit.all_cables_known.contains(expected_leaf) ||
          audit.explained.contains(nic) || cabled[nic.port] * 2 < servers.size())
        continue;
      audit.report.add(
          {"cabling.missing", name_of(nic) + " has no cable to " + expected_leaf + ", the leaf of its rail"},
          {{expected_leaf, ""}});
      audit.affected.insert(expected_leaf);
    }
  }
}

// Too few rails is a fault only if all cables are known: LLDP output from some leaves shows only some rails.
void check_rail_count(CablingAudit& audit, std::size_t rails) {
  const auto wanted = audit.context.profile.rails;
  if (!wanted || static_cast<int>(rails) >= *wanted) return;
  const Wiring& wiring = audit.context.wiring;
  const bool all_servers = std::ranges::all_of(
      wiring.tiers, [&](const auto& each) { return each.second != 0 || audit.all_cables_known.contains(each.first); });
  const bool all_switches = std::ranges::all_of(
      wiring.tiers, [&](const auto& each) { return each.second == 0 || audit.all_cables_known.contains(each.first); });
  const bool has_spines = std::ranges::any_of(wiring.tiers, [](const auto& each) { return each.second == 2; });
  if (!all_servers && !(all_switches && has_spines)) {
    audit.report.not_checked("the number of rails", "the files may show only some of each server's NICs");
    return;
  }
  audit.report.add(
      {"cabling.rail",
       "each server has " + counted(rails, "cabled NIC") + ", but the profile requires " + counted(*wanted, "rail"),
       "Cable the other NICs, or correct `rails` in the profile."});
}

}  // namespace

void check_rails(CablingAudit& audit) {
  Servers servers = find_rails(audit.context.wiring);
  for (const ServerRails& server : servers) {
    if (!server.numbered)
      audit.report.not_checked(rails_check, "the port names do not show the order of the NICs", server.name);
  }
  std::erase_if(servers, [](const ServerRails& server) { return !server.numbered; });
  if (servers.empty()) {
    const char* reason = "no cable leads to a NIC whose number is known";
    if (audit.context.profile.rails) audit.report.not_checked("the number of rails", reason);
    return audit.report.not_checked(rails_check, reason);
  }
  std::map<std::size_t, int> sizes;
  for (const ServerRails& server : servers) ++sizes[server.ports.size()];
  const std::size_t rails = most_common(sizes).first;
  check_rail_count(audit, rails);
  find_absent(audit, servers);
  const RailLayout layout = layout_of(servers, rails);
  const auto wanted = audit.context.profile.rail_optimised;
  if (wanted == false) return;
  if (layout.leaves < 2 || rails < 2)
    return audit.report.not_checked(rails_check, "the files show only one leaf or one rail");
  if (!layout.optimised && !wanted) return audit.report.not_checked(rails_check, "the fabric is not rail-optimised");
  audit.report.checked(rails_check);
  if (layout.optimised || layout.mixed_leaves.empty()) return find_misplaced(audit, servers);
  std::vector<End> mixed = layout.mixed_leaves;
  std::erase_if(mixed, [&](const End& leaf) { return audit.affected.contains(leaf.device); });
  if (mixed.empty()) return;
  audit.report.add(
      {"cabling.rail", "the leaf carries NICs of every rail, but the profile requires a rail-optimised fabric"}, mixed);
}

}  // namespace switch_audit
