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

// The highest busbw that any algorithm can reach, as a multiple of one host's line rate.
double ceiling_of(const Run& run, const CollectiveTraits& traits) {
  const double ranks = *run.evidence.ranks;
  // If the switches add up an all-reduce, each host sends and receives its buffer once.
  if (traits.collective == Collective::all_reduce &&
      std::ranges::count(run.evidence.routes, "COLLNET", &Route::transport) != 0)
    return traits.bus_factor(ranks);
  const double mean = ranks / *run.evidence.hosts;
  // Hosts with unequal numbers of ranks can do better than their mean suggests.
  double fewest = mean;
  for (const auto& [host, count] : ranks_by_host(run)) fewest = std::min<double>(fewest, count);
  return std::max(traits.ceiling({ranks, mean}), traits.ceiling({ranks, fewest}));
}

// Returns whether busbw is above the line rate or the bound.
bool judge_against_network(const Run& run, const Row& gated, const CollectiveTraits& traits, Judgement& judgement) {
  const double line_rate = *judgement.check.line_rate_gbs;
  const double bound = line_rate * ceiling_of(run, traits);
  const std::string figures = fmt::format("busbw is {} GB/s, and each host's NICs carry {} GB/s",
                                          format_figure(gated.busbw_gbs), format_figure(line_rate));
  if (gated.busbw_gbs > bound * allowance) {
    judgement.doubt(
        {.id = "speed.above-bound"_id,
         .message = fmt::format("{}. No {} can exceed {} GB/s on those NICs, so either the line rate is wrong, "
                                "or the traffic went another way, such as NVLink or within one machine",
                                figures, traits.words, format_figure(bound)),
         .evidence = {gated.quote}});
    return true;
  }
  if (gated.busbw_gbs <= line_rate * allowance) return false;
  const char* how = traits.sums ? "reduced within each host or switch first" : "sent each block to a host only once";
  judgement.findings.push_back(
      {.id = "speed.above-line-rate"_id,
       .severity = Severity::info,
       .message =
           fmt::format("{}; that is possible because NCCL {}, so the figure overstates the network", figures, how)});
  return true;
}

}  // namespace

void judge_bound(const Run& run, const Row& gated, const Criteria& criteria, Judgement& judgement) {
  const Evidence& evidence = run.evidence;
  const CollectiveTraits& traits = traits_of(collective_of(run).value_or(Collective::other));
  if (traits.ceiling == nullptr || run.heading.engine != Engine::nccl || !evidence.ranks) return;
  if (group_size(*run.table) != *evidence.ranks) return;
  const Derivation& hardware = criteria.floors.derived;
  if (hardware.nvlink_gbs && gated.busbw_gbs > 2 * *hardware.nvlink_gbs * allowance) {
    return judgement.doubt(
        {.id = "speed.above-bound"_id,
         .message =
             fmt::format("busbw is {} GB/s, more than twice the {} GB/s of the links between these GPUs. No algorithm "
                         "can do that, so the ranks did not exchange all the data",
                         format_figure(gated.busbw_gbs), format_figure(*hardware.nvlink_gbs)),
         .remedy = "Check the benchmark's build and its rank count, and run it with -c 1.",
         .evidence = {gated.quote}});
  }
  // The NICs do not limit traffic that uses multi-node NVLink.
  const bool nvlink =
      std::ranges::any_of(evidence.cliques, [](const Clique& clique) { return clique.multi_node == true; });
  if (evidence.hosts.value_or(0) < 2 || nvlink || run.heading.staged) return;
  const CheckResult& check = judgement.check;
  if (check.line_rate_gbs) {
    // A live run forces Ring for a derived floor, but a saved one may have met that floor with another algorithm.
    const bool floor_assumes_ring = !criteria.live && check.floor && check.floor->origin == FloorOrigin::derived;
    if (judge_against_network(run, gated, traits, judgement) || !floor_assumes_ring) return;
  }
  if (traits.collective == Collective::all_reduce && run.hosts == 2 && evidence.ranks > 2 &&
      lower(algorithm_of(run, gated.bytes)) != "ring") {
    judgement.findings.push_back({.id = "speed.two-hosts"_id,
                                  .severity = Severity::info,
                                  .message = "with only two hosts, NCCL may add up the data within each host first, so "
                                             "busbw can be nearly twice what the network carried"});
  }
}

}  // namespace fabricgate::judge
