#include "judge/links/counters.hpp"

#include <cmath>
#include <numeric>
#include <utility>

#include <fmt/format.h>

#include "base/finding_id.hpp"
#include "base/units.hpp"
#include "fabricgate/text.hpp"

namespace fabricgate::judge {
namespace {

// How one counter fares under one rule. Several counters may count the same event, so they are never added up.
struct Rise {
  const CounterRule* rule = nullptr;
  std::string counter;
  std::uint64_t steps = 0;
  double in_window = 0;
};

// Returns the names of the counters that fell. Nothing tells a reset from a wrap, so neither counts as a rise.
std::vector<std::string> take_rises(Link& link, LinkRecord& record) {
  std::vector<std::string> fallen;
  for (const auto& [name, value] : link.counters) {
    if (is_all_ones(value)) continue;
    std::uint64_t& known = record.counters.try_emplace(name, value).first->second;
    if (value < known) fallen.push_back(name);
    if (value > known) link.status.risen[name] = value - known;
    known = value;
  }
  return fallen;
}

// Adds a rise to the rule's window, and returns the fewest events that the window is sure to hold.
double count_in_window(const CounterRule& rule, Interval interval, std::uint64_t steps,
                       std::vector<EventTally>& recent) {
  constexpr double tallies_in_window = 12;  // bounds the size of the state
  const double seconds = interval.to - interval.from;
  const double count = static_cast<double>(steps) * (seconds > rule.window_seconds ? rule.window_seconds / seconds : 1);
  if (recent.empty() || interval.from - recent.back().at > rule.window_seconds / tallies_in_window)
    recent.push_back({.at = interval.from});
  recent.back().count += count;
  return std::accumulate(recent.begin(), recent.end(), 0.0,
                         [](double sum, const EventTally& tally) { return sum + tally.count; });
}

void forget_old_events(const LinkRules& rules, double now, LinkRecord& record) {
  for (auto& [name, recent] : record.recent) {
    const auto rule = std::ranges::find(rules.counters, name.substr(0, name.rfind('/')), &CounterRule::name);
    std::erase_if(recent, [&](const EventTally& tally) {
      return rule == rules.counters.end() || tally.at > now || tally.at < now - rule->window_seconds;
    });
  }
  std::erase_if(record.recent, [](const auto& entry) { return entry.second.empty(); });
}

const char* finding_id(LinkEvent kind) {
  return std::array<const char*, 5>{"link.flap"_id, "link.errors"_id, "link.drops"_id, "link.retransmission"_id,
                                    "link.pause"_id}[static_cast<std::size_t>(kind)];
}

std::string describe_rise(const LinkStatus& link, const Rise& rise, Interval interval, double limit) {
  const std::string elapsed = format_duration(interval.to - interval.from);
  const std::string window = format_duration(rise.rule->window_seconds);
  std::string text = rise.rule->kind == LinkEvent::flap
                         ? fmt::format("{} went down {} in {}", link.label(), counted(rise.steps, "time"), elapsed)
                         : fmt::format("{} of {} rose by {} in {}", rise.counter, link.label(), rise.steps, elapsed);
  if (rise.in_window >= static_cast<double>(rise.steps) + 1)
    text += fmt::format(", and {:.0f} in all in {}", rise.in_window, window);
  return limit < 1 ? text : text + fmt::format("; the threshold is {:.0f} in {}", std::floor(limit), window);
}

// The median of the other values. `sorted` has at least two, and `own` is one of them.
std::uint64_t median_of_others(const std::vector<std::uint64_t>& sorted, std::uint64_t own) {
  const std::size_t middle = (sorted.size() - 2) / 2;
  return sorted[middle] < own ? sorted[middle] : sorted[middle + 1];
}

}  // namespace

std::vector<Finding> compare_counters(const NodeFacts& node, const CounterRules& rules, Interval interval, Link& link,
                                      LinkRecord& record) {
  LinkStatus& status = link.status;
  const std::vector<std::string> fallen = take_rises(link, record);
  forget_old_events(rules.all(), interval.to, record);
  std::vector<Rise> rises;
  std::map<LinkEvent, std::uint64_t> by_kind;
  for (const auto& [name, steps] : status.risen) {
    for (const CounterRule* rule : rules.of(name)) {
      if (record.best_gbps.value_or(0) < rule->min_gbps) continue;
      rises.push_back({.rule = rule, .counter = name, .steps = steps});
      by_kind[rule->kind] = std::max(by_kind[rule->kind], steps);
    }
  }
  for (const auto& [kind, steps] : by_kind) record.totals[std::string(name_of(kind))] += steps;
  // A link makes errors as it goes down and as it trains, even when its switch is only rebooted. The rule for flaps
  // judges that.
  const bool retrained = std::exchange(record.down, !status.up) || !status.up || by_kind.contains(LinkEvent::flap);

  std::ranges::stable_sort(rises, std::greater(), &Rise::steps);
  std::map<LinkEvent, Finding> worst;
  for (Rise& rise : rises) {
    const CounterRule& rule = *rise.rule;
    const bool explained = rule.kind == LinkEvent::errors && retrained;
    std::vector<EventTally> uncounted;
    rise.in_window = count_in_window(rule, interval, rise.steps,
                                     explained ? uncounted : record.recent[rule.name + "/" + rise.counter]);
    const std::optional<Severity> judged = rule.threshold.judge(rise.in_window);
    if (!judged) continue;
    const Severity severity = explained ? Severity::warning : *judged;
    if (worst.contains(rule.kind) && worst.at(rule.kind).severity <= severity) continue;
    worst[rule.kind] = link_finding(node, status, finding_id(rule.kind), severity,
                                    describe_rise(status, rise, interval, rule.threshold.limit_for(*judged)));
  }
  std::vector<Finding> findings;
  findings.reserve(worst.size() + 1);
  for (auto& [kind, finding] : worst) findings.push_back(std::move(finding));
  if (!fallen.empty()) {
    findings.push_back(link_finding(node, status, "link.counter-reset"_id, Severity::info,
                                    "counters of " + status.label() + " were reset, or wrapped: " + join(fallen)));
  }
  return findings;
}

std::optional<Finding> find_saturation(const NodeFacts& node, const CounterRules& rules, Link& link) {
  std::vector<std::string> readings;
  for (const auto& [name, value] : link.counters) {
    if (!rules.is_saturated(name, value)) continue;
    link.status.saturated.push_back(name);
    readings.push_back(fmt::format("{} at {}", name, value));
  }
  if (readings.empty()) return std::nullopt;
  return link_finding(
      node, link.status, "link.saturated"_id, Severity::warning,
      "counters of " + link.status.label() + " are saturated, and show no new errors: " + join(readings));
}

std::vector<Finding> find_worn_links(const std::vector<NodeLinks>& nodes, const CounterRules& rules) {
  std::map<std::pair<std::string, std::string>, std::vector<std::uint64_t>> totals;  // by model and counter
  for (const NodeLinks& node : nodes) {
    for (const Link& link : node.links) {
      for (const auto& [name, value] : link.counters) totals[{link.model, name}].push_back(value);
    }
  }
  for (auto& [key, values] : totals) std::ranges::sort(values);

  std::vector<Finding> findings;
  for (const NodeLinks& node : nodes) {
    for (const Link& link : node.links) {
      std::vector<std::string> excesses;
      for (const auto& [name, value] : link.counters) {
        const auto total = static_cast<double>(value);
        const auto is_notable = [&](const CounterRule* rule) { return rule->lifetime_above.value_or(total) < total; };
        if (std::ranges::none_of(rules.of(name), is_notable) || is_all_ones(value)) continue;
        const std::vector<std::uint64_t>& all = totals.at({link.model, name});
        const std::uint64_t usual = all.size() > 1 ? median_of_others(all, value) : 0;
        if (total <= rules.all().peer_factor.value_or(1) * static_cast<double>(usual)) continue;
        excesses.push_back(all.size() > 1 ? fmt::format("{} at {}, against {} on its peers", name, value, usual)
                                          : fmt::format("{} at {}, and no peer to compare with", name, value));
      }
      if (excesses.empty()) continue;
      findings.push_back(link_finding(*node.node, link.status, "link.history"_id, Severity::warning,
                                      link.status.label() + " has " + join(excesses, "; ")));
    }
  }
  return findings;
}

}  // namespace fabricgate::judge
