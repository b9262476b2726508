#include "cluster/fleet/causes.hpp"

#include <set>

#include "base/finding_id.hpp"
#include "base/host_list.hpp"
#include "cluster/fleet/fleet.hpp"
#include "fabricgate/text.hpp"

namespace fabricgate::cluster {
namespace {

bool is_symptom(const std::string& id) {
  return id == "rank.hang"_id || id == "rank.peer-lost"_id || id == "rank.stopped"_id;
}

// True for failures that can only start on the rank's own node. A communication error is not one of them, because
// healthy ranks see it too.
bool is_local(const std::string& id) {
  return id.starts_with("gpu.") || id.starts_with("library.") || id.starts_with("host.no-") || id == "host.register"_id;
}

// Whether to blame the hosts on which NCCL failed to initialise. They are not blamed if most hosts failed, or if some
// rank has a local failure. If only rank 0 failed, its host is not blamed either, because rank 0 does some steps for
// the whole job, such as creating NCCL's unique id.
bool init_failure_is_local(const JobRecord& record) {
  std::set<std::string> all;
  std::set<std::string> failed;
  bool beyond_rank_zero = false;
  for (std::size_t index = 0; index < record.ranks.size(); ++index) {
    const RankRecord& rank = record.ranks[index];
    all.insert(rank.host);
    if (rank.failure && is_local(rank.failure->id)) return false;
    if (!rank.failure || rank.failure->id != "nccl.init"_id) continue;
    failed.insert(rank.host);
    beyond_rank_zero = beyond_rank_zero || index != 0;
  }
  return beyond_rank_zero && 2 * failed.size() <= all.size();
}

// A group of ranks that failed in the same way. `finding` comes from the first rank in the group.
struct RankGroup {
  Finding finding;
  std::vector<int> ranks;
  std::vector<std::string> hosts;

  std::string who() const {
    return (ranks.size() == 1 ? "rank " : "ranks ") + fold_numbers(ranks) + " on " + fold_hosts(hosts);
  }
};

void add_to_group(std::vector<RankGroup>& groups, const Finding& finding, const JobRecord& record, std::size_t rank) {
  auto group = std::ranges::find_if(groups, [&](const RankGroup& other) {
    return other.finding.id == finding.id && other.finding.node == finding.node;
  });
  if (group == groups.end()) group = groups.insert(group, {.finding = finding});
  group->ranks.push_back(static_cast<int>(rank));
  group->hosts.push_back(record.ranks[rank].host);
}

Finding rank_died(const RankRecord& rank) {
  return {.id = "rank.died"_id, .node = rank.host, .message = "the process " + rank.exit_description};
}

Finding job_stalled(const JobRecord& record, const RankGroup& silent) {
  const bool timed_out = record.ending == JobRecord::Ending::timeout;
  Finding finding{
      .id = timed_out ? "run.timeout"_id : "rank.hang"_id,
      .message = timed_out ? "the run did not finish before its timeout" : "the collective stopped making progress",
      .remedy = "Check the links, and each rank's last log lines."};
  if (timed_out) finding.remedy += " If it was only slow, raise --timeout or lower --max-bytes.";
  if (!silent.ranks.empty() && silent.ranks.size() < record.ranks.size()) {
    finding.message += "; " + silent.who() + " did not respond to the request to stop, but the other ranks did";
    if (std::set(silent.hosts.begin(), silent.hosts.end()).size() == 1) finding.node = silent.hosts.front();
  }
  return finding;
}

std::optional<Finding> find_old_agents(const JobRecord& record) {
  std::vector<std::string> hosts;
  for (const RankRecord& rank : record.ranks) {
    if (rank.identity && rank.identity->collective != record.collective) hosts.push_back(rank.host);
  }
  if (hosts.empty()) return std::nullopt;
  return Finding{.id = "setup.old-agent"_id,
                 .message = "the agent on " + fold_hosts(hosts) + " is from an earlier release, and cannot run " +
                            std::string(name_of(record.collective)),
                 .remedy = "Use an --agent-image of the same release as fabricgate."};
}

// The ranks agree on this finding before any of them reports it, so whatever else they suffer follows from it.
std::optional<Finding> find_isolated_rails(const JobRecord& record) {
  for (const RankRecord& rank : record.ranks) {
    if (!rank.failure || rank.failure->id != "rails.isolated"_id) continue;
    Finding finding = *rank.failure;
    finding.severity = Severity::warning;
    return finding;
  }
  return std::nullopt;
}

}  // namespace

std::vector<Finding> find_causes(const JobRecord& record) {
  if (record.ending == JobRecord::Ending::interruption) return {interruption()};
  if (auto old_agents = find_old_agents(record)) return {std::move(*old_agents)};
  if (auto isolated = find_isolated_rails(record)) return {std::move(*isolated)};
  std::vector<RankGroup> causes;
  std::vector<RankGroup> symptoms;
  RankGroup silent;
  for (std::size_t index = 0; index < record.ranks.size(); ++index) {
    const RankRecord& rank = record.ranks[index];
    if (rank.done || rank.failure) continue;
    if (!rank.loss.empty()) {
      add_to_group(causes, lost_node(rank.host, rank.loss), record, index);
    } else if (rank.ended_by_itself) {
      add_to_group(causes, rank_died(rank), record, index);
    } else {
      silent.ranks.push_back(static_cast<int>(index));
      silent.hosts.push_back(rank.host);
    }
  }
  const bool rank_vanished = !causes.empty();
  const bool init_points_at_hosts = !rank_vanished && init_failure_is_local(record);
  for (const std::size_t index : record.failure_order) {
    Finding failure = *record.ranks[index].failure;
    if (failure.id == "rank.stopped"_id) continue;
    if (is_local(failure.id) || (init_points_at_hosts && failure.id == "nccl.init"_id))
      failure.node = record.ranks[index].host;
    const bool follows = is_symptom(failure.id) || (rank_vanished && !failure.node);
    add_to_group(follows ? symptoms : causes, failure, record, index);
  }

  std::vector<Finding> findings;
  for (RankGroup& cause : causes) {
    if (!cause.finding.id.starts_with("node.")) cause.finding.message = cause.who() + ": " + cause.finding.message;
    findings.push_back(cause.finding);
  }
  std::ranges::stable_sort(findings, {}, &Finding::severity);
  if (findings.empty() && !symptoms.empty() && symptoms.front().finding.id == "rank.peer-lost"_id) {
    findings.push_back({.id = "rank.peer-lost"_id,
                        .message = "ranks lost their connections to each other, though none had died",
                        .remedy = "Check the links and switches between the nodes."});
  }
  const bool unfinished = !std::ranges::all_of(record.ranks, &RankRecord::done);
  if (findings.empty() && unfinished) findings.push_back(job_stalled(record, silent));
  for (const RankGroup& symptom : symptoms) {
    findings.front().consequences.push_back(symptom.who() + ": " + symptom.finding.message);
  }
  return findings;
}

Finding lost_node(const std::string& node, const std::string& reason) {
  if (reason == Fleet::behind_lost_relay) {
    return {.id = "node.cut-off"_id,
            .severity = Severity::info,
            .message =
                "the lost node relayed messages for the other nodes, so contact with them was lost too. They are not "
                "at fault"};
  }
  return {.id = "node.lost"_id,
          .node = node,
          .message = "no contact with the node: " + reason,
          .remedy = "Check that the node is up and that the launcher can reach it."};
}

Finding interruption() {
  return {.id = "run.interrupted"_id,
          .severity = Severity::warning,
          .message = "a signal ended the run before it finished"};
}

}  // namespace fabricgate::cluster
