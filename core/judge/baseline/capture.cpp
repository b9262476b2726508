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

// A few runs can agree by luck, so the spread is never taken for less than this share of the median.
constexpr double least_spread = 0.05;

Band band_of(const std::vector<double>& samples) {
  const double middle = median(samples);
  const auto [lowest, highest] = std::ranges::minmax(samples);
  return {middle, std::max({3 * robust_deviation(samples), middle - lowest, highest - middle, least_spread * middle})};
}

void require_sound(const Judgement& run) {
  const CheckResult& check = run.check;
  const bool proven = check.transport.proof == Proof::proven || check.transport.observed == "intranode" ||
                      (check.engine == Engine::plugin && check.busbw_gbs);
  if (check.completed && !run.has_error() && !run.lacks_evidence && proven) return;
  const auto worst = std::ranges::min_element(run.findings, {}, &Finding::severity);
  const bool explained = worst != run.findings.end() && worst->severity != Severity::info;
  throw Error("baseline.refused"_id,
              check.source.value_or(check.name) +
                  " cannot become a baseline: " + (explained ? worst->message : "its transport is not proven"),
              "Give only runs that pass with their transport proven.");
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
                  "Capture a baseline for each fabric and shape.");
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
  // A recipe passes at 0.9 times its value. Where the runs spread wider than that, the value must be lower.
  const Band& largest = summary.sizes.back().busbw_gbs;
  const auto [slowest, fastest] = std::ranges::minmax(samples.rbegin()->second.first);
  if (slowest <= fastest / 2) {
    throw Error("baseline.refused"_id,
                fmt::format("the runs of {} reach from {} to {} GB/s at the largest size, so not all are healthy",
                            summary.name, format_figure(slowest), format_figure(fastest)),
                "Leave out the slow runs, and find their cause.");
  }
  const double value = std::min(largest.median, std::max(largest.median - largest.spread, largest.median / 2) / 0.9);
  if (find_check(summary.name) != nullptr) {
    summary.constraint = fmt::format("{{name: {}, value: \">= {} GB/s\"}}", summary.name, format_figure(value));
  }
  return summary;
}

}  // namespace

RunShape shape_of(const CheckResult& check) {
  // A plugin's benchmark has one shape, whether it was run or read from a log.
  if (check.engine == Engine::plugin)
    return {check.engine, check.collective, check.fabric.value_or("unknown"), check.ranks, 1, check.staged};
  const bool shown = check.transport.observed != "unknown";
  return {check.engine, check.collective, shown ? check.transport.observed : check.fabric.value_or("unknown"),
          check.ranks,  check.hosts,      check.staged};
}

Baseline capture_baseline(const std::vector<Judgement>& runs) {
  std::map<std::string, std::vector<const CheckResult*>> by_check;
  for (const Judgement& run : runs) {
    require_sound(run);
    if (!run.check.rows.empty()) by_check[run.check.name].push_back(&run.check);
  }
  if (by_check.empty())
    throw Error("baseline.refused"_id, "the input holds no measured run", "Give results or logs of runs.");
  Baseline baseline;
  for (const auto& [name, checks] : by_check) baseline.checks.push_back(summarize(checks));
  return baseline;
}

}  // namespace fabricgate::judge
