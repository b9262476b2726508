#include "workflow/analyze/accepted_runs.hpp"

#include "config/recipe/accept_block.hpp"
#include "judge/baseline/baseline.hpp"
#include "model/checks.hpp"

namespace fabricgate::workflow {
namespace {

// A baseline has figures only from these stages. The others load the fabric in other ways, such as across its spines.
bool is_like_a_baselines(const TestFigures& figures) {
  using enum config::AcceptStage;
  const auto is_its = [&](config::AcceptStage stage) { return name_of(stage) == figures.stage; };
  return std::ranges::any_of(std::array{alone, pairs, cliques, scale}, is_its) && figures.median > 0;
}

// A result states only the fabric of its pairs. That of any other job is taken to be the baseline's.
std::optional<CheckResult> run_of_figures(const TestFigures& figures, const Document& document,
                                          const Baseline& baseline) {
  const Check* check = find_check(figures.check);
  const auto like = std::ranges::find_if(baseline.checks, [&](const BaselineCheck& entry) {
    return entry.name == figures.check && entry.shape.ranks && entry.shape.hosts >= 1 &&
           (entry.shape.hosts == 1) == (figures.nodes == 1);
  });
  if (check == nullptr || like == baseline.checks.end() || !traits_of(check->collective).runs) return std::nullopt;
  const std::optional<Method>& method = document.localization->method;
  const Check* pairs = method ? find_check(method->check) : nullptr;
  const bool like_pairs = figures.nodes > 1 && pairs != nullptr && pairs->fabric_class == check->fabric_class;
  const int usual_ranks = *like->shape.ranks / *like->shape.hosts;
  const std::int64_t ranks =
      std::int64_t{figures.nodes} * (method ? method->ranks_per_node : std::nullopt).value_or(usual_ranks);
  if (ranks < 2 || ranks > INT32_MAX) return std::nullopt;
  const std::string fabric = like_pairs ? method->fabric : like->shape.fabric;
  const std::uint64_t bytes = buffers_for(check->collective, figures.bytes, static_cast<int>(ranks)).bytes();
  const double algbw = *figures.median / traits_of(check->collective).bus_factor(static_cast<double>(ranks));
  return CheckResult{.name = check->name,
                     .verdict = Verdict::pass,
                     .fabric = fabric,
                     .engine = check->engine,
                     .staged = document.result.staged,
                     .collective = std::string(name_of(check->collective)),
                     .ranks = static_cast<int>(ranks),
                     .hosts = figures.nodes,
                     .completed = true,
                     .transport = {.observed = fabric},
                     .bytes = bytes,
                     .busbw_gbs = figures.median,
                     .gated_bytes = bytes,
                     .rows = {{.bytes = bytes,
                               .time_us = static_cast<double>(bytes) / algbw / 1e3,
                               .algbw_gbs = algbw,
                               .busbw_gbs = *figures.median}},
                     .cross_rail = method && method->cross_rail && check->collective == Collective::alltoall};
}

}  // namespace

std::vector<Judgement> runs_in_acceptance(const Document& document, const Baseline& baseline) {
  std::vector<Judgement> runs;
  for (const TestFigures& figures : document.acceptance->measurements) {
    if (!is_like_a_baselines(figures)) continue;
    const std::optional<CheckResult> run = run_of_figures(figures, document, baseline);
    if (!run || judge::nearest_check(baseline, run->name, judge::shape_of(*run)) == nullptr) continue;
    const BaselineCheck entry = judge::match_baseline(baseline, run->name, judge::shape_of(*run)).entry;
    if (entry.sizes.back().bytes != run->bytes) continue;
    runs.push_back({.check = *run});
  }
  return runs;
}

}  // namespace fabricgate::workflow
