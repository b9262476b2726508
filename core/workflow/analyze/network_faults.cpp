#include "workflow/analyze/network_faults.hpp"

#include "workflow/localize/conclusion.hpp"
#include "workflow/localize/network.hpp"

namespace fabricgate::workflow {

FleetNetwork::FleetNetwork(const std::vector<ComparedKind>& kinds) : kinds_(kinds) {
  for (const ComparedKind& kind : kinds) {
    for (const std::size_t path : kind.classes.failing_paths)
      paths_.emplace(kind.runs[path]->hosts.front(), kind.runs[path]->hosts.back());
    if (kind.classes.groups.empty()) continue;
    auto& group_of = groupings_.emplace_back();
    for (std::size_t group = 0; group < kind.classes.groups.size(); ++group) {
      for (const std::string& host : names_in(kind.testbed, kind.classes.groups[group])) group_of[host] = group;
    }
  }
}

bool FleetNetwork::spans_groups(const Hosts& hosts) const {
  return std::ranges::any_of(groupings_, [&](const auto& group_of) {
    std::set<std::size_t> groups;
    for (const std::string& host : hosts) {
      if (group_of.contains(host)) groups.insert(group_of.at(host));
    }
    return groups.size() > 1;
  });
}

bool FleetNetwork::explains(const Hosts& hosts) const {
  const auto starts_a_path = [&](const std::string& host) {
    const auto [first, last] = paths_.equal_range(host);
    return std::any_of(
        first, last, [&](const auto& path) { return std::ranges::binary_search(hosts, path.second, is_earlier_host); });
  };
  return spans_groups(hosts) || std::ranges::any_of(hosts, starts_a_path);
}

void FleetNetwork::list(Localization& found, Judgement& judgement) const {
  std::set<std::string> faulty;
  for (const FaultyNode& fault : found.faulty) faulty.insert(fault.node);
  std::set<Hosts> listed_paths;
  std::set<std::set<Hosts>> listed_groups;
  for (const ComparedKind& kind : kinds_) {
    if (!kind.classifies_hosts()) continue;
    search::Classes news = kind.classes;
    std::erase_if(news.failing_paths, [&](std::size_t path) {
      const Hosts& pair = kind.runs[path]->hosts;
      return listed_paths.contains(pair) || spans_groups(pair) || faulty.contains(pair[0]) || faulty.contains(pair[1]);
    });
    for (const std::size_t path : news.failing_paths) listed_paths.insert(kind.runs[path]->hosts);
    std::set<Hosts> groups;
    for (const std::vector<search::Node>& group : news.groups) groups.insert(names_in(kind.testbed, group));
    if (!listed_groups.insert(groups).second) news.groups.clear();

    Localization own;
    list_network_faults({.testbed = kind.testbed, .readings = kind.readings, .classes = news}, own, judgement);
    std::ranges::move(own.paths, std::back_inserter(found.paths));
    // A result has room for one set of groups. Another kind's different set is only in its finding.
    if (!found.groups.empty()) continue;
    found.groups = std::move(own.groups);
    found.between_groups_gbs = own.between_groups_gbs;
  }
}

}  // namespace fabricgate::workflow
