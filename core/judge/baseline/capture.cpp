#include <cmath>
#include <set>

#include <fmt/format.h>

#include "base/error.hpp"
#include "base/statistics.hpp"
#include "base/units.hpp"
#include "fabricgate/text.hpp"
#include "judge/baseline/baseline.hpp"
#include "model/checks.hpp"

namespace fabricgate::judge {
namespace {

// A few runs can agree closely by luck, so the spread is always at least this fraction of the median.
constexpr double least_spread = 0.05;

Band band_of(const std::vector<double>& samples) {
  const double middle = median(samples);
  const auto [lowest, highest] = std::ranges::minmax(samples);
  return {middle, std::max({3 * robust_deviation(samples), middle - lowest, highest - middle, least_spread * middle})};
}

void require_healthy(const Judgement& run) {
  const CheckResult& check = run.check;
  const bool proven = check.transport.proof == Proof::proven || check.transport.observed == "intranode" ||
                      (check.engine == Engine::plugin && check.busbw_gbs);
  if (check.completed && !run.has_error() && !run.lacks_evidence && proven) return;
  const auto worst = std::ranges::min_element(run.findings, {}, &Finding::severity);
  const bool explained = worst != run.findings.end() && worst->severity != Severity::info;
  throw Error("baseline.refused"_id, check.source.value_or(check.name) + " cannot become a baseline: " +
                                         (explained ? worst->message : "its transport is not proven"));
}

BaselineCheck summarize(const std::vector<const CheckResult*>& runs) {
  BaselineCheck summary{.name = runs.front()->name, .shape = shape_of(*runs.front())};
  std::map<std::uint64_t, std::pair<std::vector<double>, std::vector<double>>> samples;
  std::map<std::string, std::set<std::string>> setups;
  for (const CheckResult* run : runs) {
    const std::string source = run->source.value_or(run->name);
    if (shape_of(*run) != summary.shape) {
      throw Error("baseline.refused"_id,
                  fmt::format("{} is {}, but {} is {}", source, shape_of(*run).describe(), summary.sources.front(),
                              summary.shape.describe()),
                  "Capture a separate baseline for each fabric and each number of ranks and hosts.");
    }
    summary.sources.push_back(source);
    for (const auto& [key, value] : run->setup) setups[key].insert(value);
    for (const Row& row : run->rows) {
      samples[row.bytes].first.push_back(row.busbw_gbs);
      samples[row.bytes].second.push_back(row.time_us);
    }
  }
  for (const auto& [key, values] : setups) summary.setup[key] = join(values);
  for (const auto& [bytes, figures] : samples) {
    summary.sizes.push_back(
        {bytes, static_cast<int>(figures.first.size()), band_of(figures.first), band_of(figures.second)});
  }
  const Band& largest = summary.sizes.back().busbw_gbs;
  const auto [slowest, fastest] = std::ranges::minmax(samples.rbegin()->second.first);
  if (slowest <= fastest / 2) {
    throw Error(
        "baseline.refused"_id,
        fmt::format("the runs of {} range from {} to {} GB/s at the largest size, so they cannot all be healthy",
                    summary.name, format_figure(slowest), format_figure(fastest)),
        "Leave out the slow runs, and find their cause.");
  }
  // Suggest the median as the busbw to state in a recipe. A run passes at 0.9 times that figure, so if the runs vary by
  // more than 10%, suggest less, so that healthy runs still pass.
  const double value = std::min(largest.median, std::max(largest.median - largest.spread, largest.median / 2) / 0.9);
  if (find_check(summary.name) != nullptr) {
    summary.constraint = fmt::format("{{name: {}, value: \">= {} GB/s\"}}", summary.name, format_figure(value));
  }
  return summary;
}

}  // namespace

RunShape shape_of(const CheckResult& check) {
  RunShape shape{.engine = check.engine,
                 .collective = check.collective,
                 .fabric = check.fabric.value_or("unknown"),
                 .ranks = check.ranks,
                 .hosts = check.hosts,
                 .staged = check.staged};
  // A plugin's benchmark always counts as one host, so that a live run and a saved log have the same shape.
  if (check.engine == Engine::plugin) {
    shape.hosts = 1;
  } else if (check.transport.observed != "unknown") {
    shape.fabric = check.transport.observed;
  }
  return shape;
}

Baseline capture_baseline(const std::vector<Judgement>& runs) {
  std::map<std::string, std::vector<const CheckResult*>> by_check;
  for (const Judgement& run : runs) {
    require_healthy(run);
    if (!run.check.rows.empty()) by_check[run.check.name].push_back(&run.check);
  }
  if (by_check.empty())
    throw Error("baseline.refused"_id, "the input holds no measured run",
                "Give the saved results or the logs of completed benchmark runs.");
  Baseline baseline;
  for (const auto& [name, checks] : by_check) baseline.checks.push_back(summarize(checks));
  return baseline;
}

}  // namespace fabricgate::judge
