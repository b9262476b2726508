#include "cabling.hpp"
#include "fabricgate/text.hpp"

namespace switch_audit {
namespace {

using namespace fabricgate;
using Servers = std::vector<ServerRails>;

constexpr const char* rails_check = "rails";

struct Spread {
  std::vector<End> mixed_leaves;  // those that carry every rail
  std::size_t leaves = 0;
  bool optimised = false;  // most NICs are on a leaf that is kept for their rail, or for a few
};

Spread spread_of(const Servers& servers, std::size_t rails) {
  std::map<std::string, std::map<std::size_t, int>> nics;
  int all = 0;
  for (const ServerRails& server : servers) {
    for (std::size_t rail = 0; rail < server.leaves.size(); ++rail) {
      if (server.leaves[rail].empty()) continue;
      ++nics[server.leaves[rail]][rail];
      ++all;
    }
  }
  Spread spread{.leaves = nics.size()};
  int on_rails = 0;
  for (auto& [leaf, counts] : nics) {
    const int most = commonest_of(counts).second;
    std::erase_if(counts, [&](const auto& each) { return each.second * 2 <= most; });
    if (counts.size() >= rails) {
      spread.mixed_leaves.push_back({leaf, ""});
    } else {
      for (const auto& [rail, count] : counts) on_rails += count;
    }
  }
  spread.optimised = on_rails * 2 > all;
  return spread;
}

struct Stray {
  const Link* link = nullptr;
  std::string home;
};

void report_strays(CablingAudit& audit, const std::vector<Stray>& strays) {
  std::multimap<std::pair<std::string, std::string>, const Link*> unpaired;
  std::map<const Link*, const Link*> partners;
  for (const Stray& stray : strays) {
    const auto partner = unpaired.find({stray.home, stray.link->upper.device});
    if (partner == unpaired.end()) {
      unpaired.emplace(std::pair(stray.link->upper.device, stray.home), stray.link);
      continue;
    }
    partners.insert({{stray.link, partner->second}, {partner->second, stray.link}});
    unpaired.erase(partner);
  }
  for (const auto& [link, home] : strays) {
    Fault fault{"cabling.rail", "the cable from " + name_of(link->lower) + " is in " + name_of(link->upper),
                "Move it to a free port of " + home + "."};
    if (const auto partner = partners.find(link); partner != partners.end()) {
      fault.message += ", and belongs in " + name_of(partner->second->upper) + ": it is swapped with the one from " +
                       name_of(partner->second->lower);
      fault.remedy = "Exchange the two cables.";
    } else {
      fault.message += ", and belongs in " + home + " with the rest of its rail";
    }
    audit.ledger.add(fault, {link->upper});
    audit.explain(link->lower);
    audit.explain(link->upper);
    audit.disturbed.insert(home);
  }
}

void find_strays(CablingAudit& audit, const Servers& servers) {
  std::vector<Stray> strays;
  for (const ServerRails& server : servers) {
    std::vector<std::string> disputed;
    for (std::size_t rail = 0; rail < server.links.size(); ++rail) {
      const Link* link = server.links[rail];
      const std::string& home = server.expected[rail];
      if (link == nullptr || home.empty() || link->upper.device == home || audit.explained.contains(link->lower))
        continue;
      if (server.rival.empty()) {
        strays.push_back({link, home});
      } else {
        disputed.push_back(link->lower.port + " (" + link->upper.device + " against " + home + ")");
        audit.disturbed.insert({home, link->upper.device});
      }
    }
    if (disputed.empty()) continue;
    audit.ledger.add({"cabling.rail",
                      server.name + " and " + server.rival + " reach different leaves by " + join(disputed) +
                          ", and no majority says which is right",
                      "Add the cable plan, or trace the cables of both."});
  }
  report_strays(audit, strays);
}

// A NIC that most servers have, and that the leaf of its rail does not show.
void find_absent(CablingAudit& audit, const Servers& servers) {
  std::map<std::string, std::size_t> cabled;
  for (const ServerRails& server : servers) {
    for (std::size_t rail = 0; rail < server.links.size(); ++rail)
      cabled[server.ports[rail]] += server.links[rail] != nullptr ? 1 : 0;
  }
  for (const ServerRails& server : servers) {
    for (std::size_t rail = 0; rail < server.links.size(); ++rail) {
      const std::string& home = server.expected[rail];
      const End nic{server.name, server.ports[rail]};
      if (server.links[rail] != nullptr || !audit.surveyed.contains(home) || audit.explained.contains(nic) ||
          cabled[nic.port] * 2 < servers.size())
        continue;
      audit.ledger.add(
          {"cabling.missing", "no cable from " + name_of(nic) + " reaches " + home + ", the leaf of its rail",
           "Connect it, or look at why its link is down."},
          {{home, ""}});
      audit.disturbed.insert(home);
    }
  }
}

// LLDP from some of the leaves shows only some of the rails.
void check_rail_count(CablingAudit& audit, std::size_t rails) {
  const auto wanted = audit.subject.profile.rails;
  if (!wanted || static_cast<int>(rails) >= *wanted) return;
  const Wiring& wiring = audit.subject.wiring;
  const bool all_servers = std::ranges::all_of(
      wiring.tiers, [&](const auto& each) { return each.second != 0 || audit.surveyed.contains(each.first); });
  const bool all_switches = std::ranges::all_of(
      wiring.tiers, [&](const auto& each) { return each.second == 0 || audit.surveyed.contains(each.first); });
  const bool has_spines = std::ranges::any_of(wiring.tiers, [](const auto& each) { return each.second == 2; });
  if (!all_servers && !(all_switches && has_spines)) {
    audit.ledger.missed("the number of rails", "the files may show only some of each server's NICs");
    return;
  }
  audit.ledger.add(
      {"cabling.rail",
       "servers are cabled with " + counted(rails, "NIC") + ", and the profile has " + counted(*wanted, "rail"),
       "Cable the other NICs, or set `rails` in the profile."});
}

}  // namespace

void check_rails(CablingAudit& audit) {
  Servers servers = find_rails(audit.subject.wiring);
  for (const ServerRails& server : servers) {
    if (!server.numbered) audit.ledger.missed(rails_check, "the ports' names do not number the NICs", server.name);
  }
  std::erase_if(servers, [](const ServerRails& server) { return !server.numbered; });
  if (servers.empty()) return audit.ledger.missed(rails_check, "no cables to numbered NICs");
  std::map<std::size_t, int> sizes;
  for (const ServerRails& server : servers) ++sizes[server.ports.size()];
  const std::size_t rails = commonest_of(sizes).first;
  check_rail_count(audit, rails);
  find_absent(audit, servers);
  const Spread spread = spread_of(servers, rails);
  const auto wanted = audit.subject.profile.rail_optimised;
  if (wanted == false) return;
  if (spread.leaves < 2 || rails < 2) return audit.ledger.missed(rails_check, "the files show one leaf or one rail");
  if (!spread.optimised && !wanted) return audit.ledger.missed(rails_check, "the fabric is not rail-optimised");
  audit.ledger.made(rails_check);
  if (spread.optimised || spread.mixed_leaves.empty()) return find_strays(audit, servers);
  std::vector<End> mixed = spread.mixed_leaves;
  std::erase_if(mixed, [&](const End& leaf) { return audit.disturbed.contains(leaf.device); });
  if (mixed.empty()) return;
  audit.ledger.add({"cabling.rail", "a leaf carries NICs of every number, and the profile is rail-optimised",
                    "Cable the same-numbered NIC of every server to the same leaf or group of leaves."},
                   mixed);
}

}  // namespace switch_audit
