#include <bit>

#include <fmt/format.h>

#include "base/finding_id.hpp"
#include "base/host_list.hpp"
#include "base/units.hpp"
#include "fabricgate/text.hpp"
#include "judge/host/host.hpp"

namespace fabricgate::judge {
namespace {

// A lane that the CPU limits still waits a little, for its peers and at the end of each operation.
constexpr double cpu_bound_share = 0.8;

bool uses_only_loopback(const Run& run) {
  return std::ranges::all_of(run.devices_of_host,
                             [](const auto& host) { return host.second == std::set<std::string>{"lo"}; });
}

// Whether the NICs' own rate rules the floor out, however fast the CPU.
bool floor_is_out_of_reach(const CheckResult& check, const Effort& effort) {
  const auto ceiling = traits_of(find_collective(check.collective.value_or("")).value_or(Collective::other)).ceiling;
  if (!check.floor_gbs || !effort.line_rate_gbs || ceiling == nullptr || !check.ranks || check.hosts < 2) return false;
  const double ranks = *check.ranks;
  const double most = *effort.line_rate_gbs * ceiling({.ranks = ranks, .per_host = ranks / *check.hosts});
  // A virtual NIC can be faster than the rate that it states.
  return check.busbw_gbs <= most && most < *check.floor_gbs;
}

void judge_messages(const Effort& effort, Judgement& judgement) {
  if (effort.message_bytes >= effort.efficient_message_bytes || effort.message_bytes == 0) return;
  const std::uint64_t size = judgement.check.bytes.value_or(0) / effort.message_bytes * effort.efficient_message_bytes;
  judgement.findings.push_back(
      {.id = "host.short-messages"_id,
       .severity = Severity::warning,
       .message = fmt::format("messages were at most {}, and the provider uses RDMA only from {}, so the figure may "
                              "understate the network",
                              format_size(effort.message_bytes), format_size(effort.efficient_message_bytes)),
       .remedy = "Use --max-bytes " + std::to_string(std::bit_ceil(size) >> 20U) + "M or more."});
}

}  // namespace

bool is_too_slow(const Finding& finding) {
  return finding.id == "speed.below-floor"_id || finding.id == "baseline.regression"_id;
}

void excuse_cpu_bound(Judgement& judgement) {
  std::vector<Finding>& findings = judgement.findings;
  const auto found = std::ranges::find(findings, "speed.cpu-bound"_id, &Finding::id);
  if (found == findings.end() || std::ranges::none_of(findings, is_too_slow)) return;
  Finding cause = std::move(*found);
  findings.erase(found);
  for (const Finding& slow : findings) {
    if (is_too_slow(slow)) cause.consequences.push_back(slow.message);
  }
  std::erase_if(findings, is_too_slow);
  judgement.doubt(std::move(cause));
}

std::set<std::string> judge_effort(const Run& run, Judgement& judgement) {
  const Effort* busiest = nullptr;
  std::set<std::string> limited_hosts;
  bool out_of_reach = false;
  for (const auto& [rank, report] : run.host_reports) {
    if (!report.effort) continue;
    if (busiest == nullptr || report.effort->busy > busiest->busy) busiest = &*report.effort;
    if (report.effort->busy >= cpu_bound_share && run.host_of_rank.contains(rank))
      limited_hosts.insert(run.host_of_rank.at(rank));
    out_of_reach = out_of_reach || floor_is_out_of_reach(judgement.check, *report.effort);
  }
  if (busiest == nullptr) return {};
  judgement.check.lanes = busiest->lanes;
  judge_messages(*busiest, judgement);
  // Loopback is nothing but the CPU's work, so there is no network to misjudge.
  if (uses_only_loopback(run)) {
    for (const auto& [rank, host] : run.host_of_rank) limited_hosts.insert(host);
    return limited_hosts;
  }
  if (limited_hosts.empty()) return {};

  Finding finding{
      .id = "speed.cpu-bound"_id,
      .severity = Severity::info,
      .message = fmt::format("the CPU set this figure, and the network may be faster: a lane on {} was busy {:.0f}% of "
                             "the time, with {} for each NIC and {}",
                             fold_hosts({limited_hosts.begin(), limited_hosts.end()}), 100 * busiest->busy,
                             counted(busiest->lanes, "lane"), counted(busiest->cores, "core"))};
  if (limited_hosts.size() == 1 && run.evidence.hosts > 1) finding.node = *limited_hosts.begin();
  judgement.findings.push_back(finding);
  if (!out_of_reach) excuse_cpu_bound(judgement);
  return limited_hosts;
}

}  // namespace fabricgate::judge
