#include <fmt/format.h>

#include "base/finding_id.hpp"
#include "base/units.hpp"
#include "fabricgate/text.hpp"
#include "judge/logs/collective.hpp"
#include "judge/verdict/measurement.hpp"

namespace fabricgate::judge {
namespace {

// Allow 3% over a limit, because link rates are nominal and the printed figures are rounded.
constexpr double allowance = 1.03;

void judge_against_network(const Run& run, const Row& gated, double line_rate, Judgement& judgement) {
  const double ranks = *run.evidence.ranks;
  const double per_host = ranks / *run.evidence.hosts;
  const bool switch_reduces = std::ranges::count(run.evidence.routes, "COLLNET", &Route::transport) != 0;
  const double bound = line_rate * (ranks - 1) * (switch_reduces ? 2 / ranks : 1 / (ranks - per_host));
  const std::string figures = fmt::format("busbw is {} GB/s, and each host's NICs carry {} GB/s",
                                          format_figure(gated.busbw_gbs), format_figure(line_rate));
  if (gated.busbw_gbs > bound * allowance) {
    judgement.doubt(
        {.id = "speed.above-bound"_id,
         .message = fmt::format("{}. No algorithm can exceed {} GB/s on those NICs, so either the line rate is wrong, "
                                "or the traffic went another way, such as NVLink or within one machine",
                                figures, format_figure(bound)),
         .evidence = {gated.quote}});
  } else if (gated.busbw_gbs > line_rate * allowance) {
    judgement.findings.push_back(
        {.id = "speed.above-line-rate"_id,
         .severity = Severity::info,
         .message = figures + "; that is possible because NCCL reduced within each host or switch first, so the figure "
                              "overstates the network"});
  }
}

}  // namespace

void judge_bound(const Run& run, const Row& gated, const Criteria& criteria, Judgement& judgement) {
  const Evidence& evidence = run.evidence;
  if (judgement.check.collective != "all_reduce" || run.heading.engine != Engine::nccl || !evidence.ranks) return;
  if (group_size(*run.table) != *evidence.ranks) return;
  const Derivation& hardware = criteria.floors.derived;
  if (hardware.nvlink_gbs && gated.busbw_gbs > 2 * *hardware.nvlink_gbs * allowance) {
    return judgement.doubt(
        {.id = "speed.above-bound"_id,
         .message = fmt::format("busbw is {} GB/s, more than twice these GPUs' NVLink rate of {} GB/s. No algorithm "
                                "can do that, so the ranks did not exchange all the data",
                                format_figure(gated.busbw_gbs), format_figure(*hardware.nvlink_gbs)),
         .remedy = "Check the benchmark's build and its rank count, and run it with -c 1.",
         .evidence = {gated.quote}});
  }
  // The NICs do not limit traffic that uses multi-node NVLink.
  const bool nvlink =
      std::ranges::any_of(evidence.cliques, [](const Clique& clique) { return clique.multi_node == true; });
  if (evidence.hosts.value_or(0) < 2 || nvlink || run.heading.staged) return;
  if (judgement.check.line_rate_gbs)
    return judge_against_network(run, gated, *judgement.check.line_rate_gbs, judgement);
  const auto algorithm = run.settings.find("NCCL_ALGO");
  const auto chosen = run.algorithms.find(gated.bytes);
  const bool ring = (algorithm != run.settings.end() && lower(algorithm->second) == "ring") ||
                    (chosen != run.algorithms.end() && chosen->second.front().name == "RING");
  if (evidence.hosts == 2 && evidence.ranks > 2 && !ring) {
    judgement.findings.push_back({.id = "speed.two-hosts"_id,
                                  .severity = Severity::info,
                                  .message = "with only two hosts, NCCL may add up the data within each host first, so "
                                             "busbw can be nearly twice what the network carried"});
  }
}

}  // namespace fabricgate::judge
