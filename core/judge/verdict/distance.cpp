#include "judge/verdict/distance.hpp"

#include <fmt/format.h>

#include "base/finding_id.hpp"
#include "judge/logs/distance.hpp"

namespace fabricgate::judge {
namespace {

// Ranks that get the same warning.
struct Group {
  std::set<int> ranks;
  std::set<std::string> hosts;
  std::set<std::string> nics;
  std::vector<Quote> quotes;
};

std::string list_ranks(const std::set<int>& ranks) {
  constexpr std::size_t most_listed = 8;
  std::vector<std::string> listed;
  for (const int rank : ranks) {
    if (listed.size() < most_listed) listed.push_back(std::to_string(rank));
  }
  const std::size_t more = ranks.size() - listed.size();
  return (ranks.size() == 1 ? "rank " : "ranks ") + join(listed) + (more == 0 ? "" : fmt::format(" and {} more", more));
}

std::optional<std::string> sole(const std::set<std::string>& names) {
  return names.size() == 1 && !names.begin()->empty() ? std::optional(*names.begin()) : std::nullopt;
}

// The text of the warning. Empty if the NIC is near the GPU. Also empty for a distant NIC, if no other NIC is nearer
// and the distance did not keep GPUDirect off.
std::string complaint_about(const UsedDistance& used, int version) {
  const std::string_view path = distance_name(used.distance, version);
  const bool has_nearer = used.nearest < used.distance;
  if ((path != "PHB" && path != "SYS") || (!has_nearer && !used.refused_above)) return {};
  std::string text = fmt::format("used a distant NIC, over a {} path (distance {})", path, used.distance);
  if (has_nearer)
    text += fmt::format(", though another NIC has a shorter {} path", distance_name(used.nearest, version));
  if (used.refused_above) {
    text += fmt::format("; GPUDirect RDMA is off, because NCCL's GDR level allows it only up to {}",
                        distance_name(*used.refused_above, version));
  }
  return text;
}

}  // namespace

void judge_distances(const Run& run, Judgement& judgement) {
  const int version = run.evidence.nccl_version.value_or(0);
  std::map<std::string, Group> complaints;
  std::map<int, std::set<int>> other_ranks;
  for (const UsedDistance& used : run.distances) {
    if (distance_name(used.distance, version).empty()) continue;
    const std::string complaint = complaint_about(used, version);
    if (complaint.empty()) {
      other_ranks[used.distance].insert(used.rank);
      continue;
    }
    Group& group = complaints[complaint];
    group.ranks.insert(used.rank);
    group.hosts.insert(used.host);
    group.nics.insert(used.nic);
    if (group.quotes.empty()) group.quotes = used.quotes;
  }
  for (const auto& [complaint, group] : complaints) {
    judgement.findings.push_back({.id = "gdr.far-nic"_id,
                                  .severity = Severity::warning,
                                  .node = sole(group.hosts),
                                  .device = sole(group.nics),
                                  .message = list_ranks(group.ranks) + " " + complaint,
                                  .evidence = group.quotes});
  }
  std::vector<std::string> named;
  named.reserve(other_ranks.size());
  for (const auto& [distance, ranks] : other_ranks) {
    named.push_back(
        fmt::format("{} (distance {}) for {}", distance_name(distance, version), distance, list_ranks(ranks)));
  }
  if (named.empty()) return;
  judgement.findings.push_back({.id = "gdr.distance"_id,
                                .severity = Severity::info,
                                .message = "the path from GPU to NIC is " + join(named, "; ")});
}

}  // namespace fabricgate::judge
