#include "judge/verdict/similar_hosts.hpp"

namespace fabricgate::judge {

std::vector<HostGroup> similar_hosts(const Run& run) {
  std::map<std::pair<std::size_t, std::string_view>, std::size_t> group_of_shape;
  std::vector<HostGroup> groups;
  for (const auto& [name, log] : run.host_logs) {
    if (!log.all_ranks_known || log.ranks.empty()) continue;
    const auto [group, added] = group_of_shape.try_emplace({log.ranks.size(), log.gpu_model}, groups.size());
    if (added) groups.emplace_back();
    groups[group->second].push_back({name, log});
  }
  return groups;
}

void add_host_findings(std::vector<Finding> findings, const Run& run, Judgement& judgement) {
  if (findings.empty()) return;
  const auto has_log = [](const auto& host) {
    return !host.second.ranks.empty() && host.second.progress >= Progress::chose_network;
  };
  const auto same = [&](const Finding& finding) { return finding.message == findings.front().message; };
  if (std::ssize(findings) >= std::ranges::count_if(run.host_logs, has_log) && std::ranges::all_of(findings, same)) {
    findings.resize(1);
    findings.front().node.reset();
  }
  judgement.add(findings);
}

}  // namespace fabricgate::judge
