#include <fmt/format.h>

#include <set>

#include "base/finding_id.hpp"
#include "base/units.hpp"
#include "fabricgate/text.hpp"
#include "judge/baseline/baseline.hpp"

namespace fabricgate::judge {
namespace {

// nccl-tests prints busbw with two decimals, which is too coarse below this many GB/s. Below it, compare times instead.
constexpr double coarse_busbw = 1;

bool regressed(const BaselineSize& size, const Row& row) {
  if (size.busbw_gbs.median >= coarse_busbw) return row.busbw_gbs < lowest_healthy(size.busbw_gbs);
  return row.time_us > size.time_us.median + size.time_us.spread;
}

std::vector<std::string> changes(const std::map<std::string, std::string>& before,
                                 const std::map<std::string, std::string>& now) {
  std::vector<std::string> changed;
  std::set<std::string> keys;
  for (const auto* setup : {&before, &now}) {
    for (const auto& [key, value] : *setup) keys.insert(key);
  }
  for (const std::string& key : keys) {
    // NCCL logs the variables that it reads, so a missing NCCL_* key means "unset". Any other missing key is only
    // unknown, and does not count as a change.
    if (!key.starts_with("NCCL_") && (!before.contains(key) || !now.contains(key))) continue;
    const auto value = [&](const auto& setup) { return setup.contains(key) ? setup.at(key) : "unset"; };
    if (value(before) != value(now)) changed.push_back(key + " " + value(before) + " -> " + value(now));
  }
  return changed;
}

void require_sizes(const BaselineMatch& match, Judgement& judgement) {
  const std::vector<BaselineSize>& sizes = match.entry.sizes;
  const CheckResult& check = judgement.check;
  if (!check.completed || !check.bytes) return;
  // The baseline's own runs may end at different sizes. A run must go as far as they all did.
  const std::uint64_t required =
      std::ranges::max(sizes, {}, [](const BaselineSize& size) { return std::pair(size.runs, size.bytes); }).bytes;
  // `accept` measures one size, which is often below the size at which a run ends by default.
  if (match.of_cluster && std::ranges::count(check.rows, required, &Row::bytes) != 0) return;
  const bool unknown_size = std::ranges::count(sizes, *check.bytes, &BaselineSize::bytes) == 0;
  if (!unknown_size && check.bytes >= required) return;
  judgement.doubt(
      {.id = "baseline.size-missing"_id,
       .message = unknown_size ? "the baseline has no figure for " + format_size(*check.bytes)
                               : "the run ends at " + format_size(*check.bytes) + ", and the baseline goes on to " +
                                     format_size(required),
       .remedy = "Run the sizes that the baseline has; its largest is " + format_size(sizes.back().bytes) + "."});
}

}  // namespace

void compare_with_baseline(const BaselineMatch& match, Judgement& judgement) {
  const BaselineCheck& baseline = match.entry;
  judgement.add(match.notes);
  CheckResult& check = judgement.check;
  check.baseline.clear();
  for (const BaselineSize& size : baseline.sizes)
    check.baseline.push_back({size.bytes, size.busbw_gbs.median, lowest_healthy(size.busbw_gbs)});
  Finding regression{.id = "baseline.regression"_id};
  std::vector<std::string> slower;
  // List the largest sizes first, because they matter most.
  for (auto row = check.rows.rbegin(); row != check.rows.rend(); ++row) {
    const auto size = std::ranges::find(baseline.sizes, row->bytes, &BaselineSize::bytes);
    if (size == baseline.sizes.end() || !regressed(*size, *row)) continue;
    slower.push_back(size->busbw_gbs.median >= coarse_busbw
                         ? fmt::format("{} ({} GB/s, baseline {})", format_size(row->bytes),
                                       format_figure(row->busbw_gbs), format_figure(size->busbw_gbs.median))
                         : fmt::format("{} ({} us, baseline {})", format_size(row->bytes), format_figure(row->time_us),
                                       format_figure(size->time_us.median)));
    if (!row->quote.text.empty()) regression.evidence.push_back(row->quote);
  }
  if (const std::size_t count = slower.size(); count != 0) {
    slower.resize(std::min<std::size_t>(count, 4));
    regression.message =
        "slower than the baseline at " + counted(count, "size") + ": " + join(slower) + (count > 4 ? ", ..." : "");
    judgement.findings.push_back(regression);
  }
  require_sizes(match, judgement);
  if (check.setup.empty()) return;
  std::map<std::string, std::string> setup = baseline.setup;
  // A baseline that does not state its lanes is from a release that always used one.
  setup.try_emplace("lanes", "1");
  if (const auto changed = changes(setup, check.setup); !changed.empty() && check.transport.observed != "unknown") {
    judgement.findings.push_back({.id = "baseline.changed"_id,
                                  .severity = Severity::info,
                                  .message = "changed since the baseline: " + join(changed, "; ")});
  }
}

}  // namespace fabricgate::judge
