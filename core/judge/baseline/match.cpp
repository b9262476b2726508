// Chooses the entry of a baseline that a run is compared with.
#include <bit>

#include <fmt/format.h>

#include "base/error.hpp"
#include "base/units.hpp"
#include "fabricgate/text.hpp"
#include "judge/baseline/baseline.hpp"

namespace fabricgate::judge {
namespace {

using Entries = std::vector<const BaselineCheck*>;

// Whether both are jobs between hosts, and differ at most in how many hosts they have.
bool differs_only_in_scale(RunShape one, const RunShape& other) {
  if (one.hosts < 2 || other.hosts < 2 || one.ranks < one.hosts || other.ranks < other.hosts) return false;
  if (std::int64_t{*one.ranks} * *other.hosts != std::int64_t{*other.ranks} * *one.hosts) return false;
  one.ranks = other.ranks;
  one.hosts = other.hosts;
  return one == other;
}

// Another check of the same shape will do, but only if the run's own check has no entry.
template <class Fits>
Entries entries_that(const Baseline& baseline, const std::string& name, Fits fits) {
  Entries own;
  Entries others;
  for (const BaselineCheck& entry : baseline.checks) {
    if (!entry.sizes.empty() && fits(entry.shape)) (entry.name == name ? own : others).push_back(&entry);
  }
  return own.empty() ? others : own;
}

// A job's hosts may be as far apart as those of any larger job, and busbw does not always fall as a job grows.
const BaselineCheck* slowest_around(Entries entries, int hosts) {
  const auto hosts_of = [](const BaselineCheck* entry) { return *entry->shape.hosts; };
  std::ranges::stable_sort(entries, {}, hosts_of);
  const auto larger = std::ranges::lower_bound(entries, hosts, {}, hosts_of);
  if (larger == entries.end()) return nullptr;
  Entries candidates(larger, entries.end());
  if (larger != entries.begin()) candidates.push_back(*std::prev(larger));
  return std::ranges::min(candidates, {},
                          [](const BaselineCheck* entry) { return lowest_healthy(entry->sizes.back().busbw_gbs); });
}

Collective collective_in(const RunShape& shape) {
  return find_collective(shape.collective.value_or("")).value_or(Collective::other);
}

// The roundest size that becomes `bytes` when it is split among the ranks.
std::uint64_t before_rounding(std::uint64_t bytes, const RunShape& shape) {
  if (shape.ranks < 1) return bytes;
  const Collective collective = collective_in(shape);
  const std::uint64_t step = std::bit_ceil(smallest_size(collective, *shape.ranks));
  const std::uint64_t round = (bytes + step - 1) / step * step;
  return buffers_for(collective, round, *shape.ranks).bytes() == bytes ? round : bytes;
}

// Gives each size the bytes and the time that `ranks` ranks need for the same busbw.
void convert_sizes(int ranks, BaselineCheck& entry) {
  const Collective collective = collective_in(entry.shape);
  const auto bus_factor = traits_of(collective).bus_factor;
  const double slowdown = bus_factor == nullptr ? 1 : bus_factor(ranks) / bus_factor(*entry.shape.ranks);
  for (BaselineSize& size : entry.sizes) {
    const std::uint64_t bytes = buffers_for(collective, before_rounding(size.bytes, entry.shape), ranks).bytes();
    const double scale = slowdown * static_cast<double>(bytes) / std::max(static_cast<double>(size.bytes), 1.0);
    size.bytes = bytes;
    size.time_us = {.median = size.time_us.median * scale, .spread = size.time_us.spread * scale};
  }
}

Finding name_entry(const BaselineCheck& entry, const RunShape& shape) {
  std::string message = fmt::format("compared at {} with the baseline's figure for {}", format_size(size_to_run(entry)),
                                    counted(entry.shape.hosts.value_or(0), "host"));
  if (entry.shape != shape) message += fmt::format(", because it has none for {}", *shape.hosts);
  return {.id = "baseline.entry"_id, .severity = Severity::info, .message = message};
}

Error no_entry_for(const Baseline& baseline, const std::string& name, const RunShape& shape) {
  const Entries smaller =
      entries_that(baseline, name, [&](const RunShape& held) { return differs_only_in_scale(held, shape); });
  if (is_of_cluster(baseline) && !smaller.empty()) {
    const int most =
        *std::ranges::max(smaller, {}, [](const BaselineCheck* one) { return one->shape.hosts; })->shape.hosts;
    return {"baseline.mismatch"_id,
            fmt::format("{} has figures for up to {} hosts, but this run has {}, and a larger job may be slower",
                        baseline.path, most, *shape.hosts),
            "Run on fewer hosts, or accept the larger cluster to get a new baseline."};
  }
  // A cluster's baseline has many shapes, so list only those of its largest jobs.
  std::optional<int> most_hosts;
  for (const BaselineCheck& entry : baseline.checks) most_hosts = std::max(most_hosts, entry.shape.hosts);
  std::vector<std::string> held;
  for (const BaselineCheck& entry : baseline.checks) {
    if (!is_of_cluster(baseline) || entry.shape.hosts == most_hosts) held.push_back(entry.shape.describe());
  }
  return {"baseline.mismatch"_id,
          baseline.path + " has baselines for " + join(held, "; and for ") + ", but this run is " + shape.describe()};
}

}  // namespace

const BaselineCheck* nearest_check(const Baseline& baseline, const std::string& name, const RunShape& shape) {
  const Entries same = entries_that(baseline, name, [&](const RunShape& held) { return held == shape; });
  if (!same.empty()) return same.front();
  if (!is_of_cluster(baseline) || !shape.hosts) return nullptr;
  const auto is_like = [&](const RunShape& held) { return differs_only_in_scale(held, shape); };
  return slowest_around(entries_that(baseline, name, is_like), *shape.hosts);
}

std::uint64_t size_to_run(const BaselineCheck& entry) {
  return before_rounding(entry.sizes.back().bytes, entry.shape);
}

BaselineMatch match_baseline(const Baseline& baseline, const std::string& name, const RunShape& shape) {
  const BaselineCheck* entry = nearest_check(baseline, name, shape);
  if (entry == nullptr) throw no_entry_for(baseline, name, shape);
  BaselineMatch match{.entry = *entry, .of_cluster = is_of_cluster(baseline)};
  if (match.of_cluster) match.notes = {name_entry(*entry, shape)};
  if (entry->shape != shape) convert_sizes(*shape.ranks, match.entry);
  return match;
}

}  // namespace fabricgate::judge
