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

std::string source_of(const CheckResult& run) {
  return run.source.value_or(run.name);
}

void require_healthy(const Judgement& run) {
  const CheckResult& check = run.check;
  const bool proven = check.transport.proof == Proof::proven || check.transport.observed == "intranode" ||
                      (check.engine == Engine::plugin && check.busbw_gbs);
  if (check.completed && !run.has_error() && !run.lacks_evidence && proven) return;
  const auto worst = std::ranges::min_element(run.findings, {}, &Finding::severity);
  const bool explained = worst != run.findings.end() && worst->severity != Severity::info;
  throw Error("baseline.refused"_id, source_of(check) + " cannot become a baseline: " +
                                         (explained ? worst->message : "its transport is not proven"));
}

// A run's largest size is the one that would be judged. Compares it with the same size of every other run, or with the
// largest size of a run that ends sooner.
void require_similar_speeds(const std::vector<const CheckResult*>& runs) {
  struct Reading {
    const CheckResult* run = nullptr;
    const Row* row = nullptr;
  };
  const auto require_close = [](const Reading& slow, const Reading& fast) {
    if (slow.row->busbw_gbs > fast.row->busbw_gbs / 2) return;
    const auto describe = [](const Reading& one) {
      return fmt::format("{} reached {} GB/s at {}", source_of(*one.run), format_figure(one.row->busbw_gbs),
                         format_size(one.row->bytes));
    };
    throw Error("baseline.refused"_id, describe(slow) + ", and " + describe(fast) + ", so they cannot all be healthy",
                "Leave out the slow runs, and find their cause.");
  };
  std::map<std::uint64_t, std::vector<Reading>> by_size;
  std::map<std::uint64_t, const CheckResult*> ends;  // a run that ends at each size
  for (const CheckResult* run : runs) {
    for (const Row& row : run->rows) by_size[row.bytes].push_back({run, &row});
    ends.emplace(std::ranges::max(run->rows, {}, &Row::bytes).bytes, run);
  }
  const auto speed = [](const Reading& one) { return one.row->busbw_gbs; };
  std::optional<Reading> fastest_so_far;
  for (const auto& [end, run] : ends) {
    const auto [slowest, fastest] = std::ranges::minmax(by_size[end], {}, speed);
    fastest_so_far = std::ranges::max(fastest, fastest_so_far.value_or(fastest), {}, speed);
    require_close(slowest, *fastest_so_far);
  }
  for (const CheckResult* run : runs) {
    if (std::ranges::count(run->rows, ends.begin()->first, &Row::bytes) != 0) continue;
    throw Error("baseline.refused"_id,
                fmt::format("{} ends at {}, which {} did not measure, so their speeds cannot be compared",
                            source_of(*ends.begin()->second), format_size(ends.begin()->first), source_of(*run)),
                "Give runs of the same sizes.");
  }
}

}  // namespace

BaselineCheck summarize_runs(const std::vector<const CheckResult*>& runs) {
  BaselineCheck summary{.name = runs.front()->name, .shape = shape_of(*runs.front())};
  std::map<std::uint64_t, std::pair<std::vector<double>, std::vector<double>>> samples;
  std::map<std::string, std::set<std::string>> setups;
  for (const CheckResult* run : runs) {
    const std::string source = source_of(*run);
    if (shape_of(*run) != summary.shape) {
      throw Error("baseline.refused"_id,
                  fmt::format("{} is {}, but {} is {}", source, shape_of(*run).describe(), summary.sources.front(),
                              summary.shape.describe()),
                  "Capture a separate baseline for each fabric, each number of ranks and hosts, and for --cross-rail.");
    }
    summary.sources.push_back(source);
    for (const auto& [key, value] : run->setup) setups[key].insert(value);
    // A table may have several rows for one size. They are one run, so only the slowest counts, as in a verdict.
    std::map<std::uint64_t, const Row*> slowest;
    for (const Row& row : run->rows) {
      const Row*& kept = slowest.try_emplace(row.bytes, &row).first->second;
      if (row.time_us > kept->time_us) kept = &row;
    }
    for (const auto& [bytes, row] : slowest) {
      samples[bytes].first.push_back(row->busbw_gbs);
      samples[bytes].second.push_back(row->time_us);
    }
  }
  for (const auto& [key, values] : setups) summary.setup[key] = join(values);
  for (const auto& [bytes, figures] : samples) {
    summary.sizes.push_back(
        {bytes, static_cast<int>(figures.first.size()), band_of(figures.first), band_of(figures.second)});
  }
  if (summary.sizes.empty()) return summary;
  const Band& largest = summary.sizes.back().busbw_gbs;
  // Suggest the median as the busbw to state in a recipe. A run passes at 0.9 times that figure, so if the runs vary by
  // more than 10%, suggest less, so that healthy runs still pass.
  const double value = std::min(largest.median, std::max(largest.median - largest.spread, largest.median / 2) / 0.9);
  if (find_check(summary.name) != nullptr) {
    summary.constraint = fmt::format("{{name: {}, value: \">= {} GB/s\"}}", summary.name, format_figure(value));
  }
  return summary;
}

RunShape shape_of(const CheckResult& check) {
  RunShape shape{.engine = check.engine,
                 .collective = check.collective,
                 .fabric = check.fabric.value_or("unknown"),
                 .ranks = check.ranks,
                 .hosts = check.hosts,
                 .staged = check.staged,
                 .cross_rail = check.cross_rail};
  // A plugin's benchmark always counts as one host, so that a live run and a saved log have the same shape.
  if (check.engine == Engine::plugin) {
    shape.hosts = 1;
  } else if (check.transport.observed != "unknown") {
    shape.fabric = check.transport.observed;
  }
  return shape;
}

Baseline capture_baseline(const std::vector<Judgement>& runs, std::vector<Finding>& findings) {
  std::map<std::string, std::vector<const CheckResult*>> by_check;
  // Two real runs never take the same time at every size, so the times identify a run, whatever file it is in.
  std::map<std::pair<std::string, std::vector<double>>, const CheckResult*> by_times;
  for (const Judgement& run : runs) {
    require_healthy(run);
    const CheckResult& check = run.check;
    if (check.rows.empty()) continue;
    std::vector<double> times(check.rows.size());
    std::ranges::transform(check.rows, times.begin(), &Row::time_us);
    const auto [first, is_new] = by_times.try_emplace({shape_of(check).describe(), std::move(times)}, &check);
    if (is_new) {
      by_check[check.name].push_back(&check);
      continue;
    }
    const std::string original = source_of(*first->second);
    findings.push_back({.id = "baseline.duplicate"_id,
                        .severity = Severity::warning,
                        .message = "the run in " + original + " was given again" +
                                   (source_of(check) == original ? "" : " as " + source_of(check)) +
                                   ", and counts once"});
  }
  if (by_check.empty())
    throw Error("baseline.refused"_id, "the input holds no measured run",
                "Give the saved results or the logs of completed benchmark runs.");
  Baseline baseline;
  for (const auto& [name, checks] : by_check) {
    baseline.checks.push_back(summarize_runs(checks));
    require_similar_speeds(checks);
  }
  return baseline;
}

}  // namespace fabricgate::judge
