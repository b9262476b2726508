#include "judge/links/counter_rules.hpp"

#include <set>

#include "fabricgate/text.hpp"

namespace fabricgate::judge {
namespace {

std::optional<LinkEvent> event_of(CounterKind kind) {
  switch (kind) {
    case CounterKind::link_flap:
      return LinkEvent::flap;
    case CounterKind::drop:
      return LinkEvent::drops;
    case CounterKind::retransmission:
      return LinkEvent::retransmission;
    case CounterKind::pause:
      return LinkEvent::pause;
    default:
      return std::nullopt;
  }
}

}  // namespace

CounterRules::CounterRules(const LinkRules& rules, const config::Registry& registry) : rules_(rules) {
  for (const CounterRule& rule : rules.counters) {
    for (const std::string& pattern : rule.counters) named_.emplace_back(pattern, &rule);
    if (!rule.plugin_counters) continue;
    for (const config::Plugin& plugin : registry.plugins) {
      for (const Counter& counter : plugin.description().counters) {
        if (event_of(counter.kind) == rule.kind) declared_.emplace_back(counter.name, &rule);
      }
    }
  }
}

std::vector<std::string> CounterRules::patterns(bool lifetime) const {
  std::set<std::string> patterns;
  for (const auto* list : {&named_, &declared_}) {
    for (const auto& [pattern, rule] : *list) {
      if (!lifetime || rule->lifetime_above) patterns.insert(pattern);
    }
  }
  return {patterns.begin(), patterns.end()};
}

const std::vector<const CounterRule*>& CounterRules::of(const std::string& counter) const {
  const auto [entry, is_new] = by_counter_.try_emplace(counter);
  std::vector<const CounterRule*>& rules = entry->second;
  for (const auto* list : {&named_, &declared_}) {
    if (!is_new || !rules.empty()) break;
    for (const auto& [pattern, rule] : *list) {
      if (matches(pattern, counter) && !has(rules, rule)) rules.push_back(rule);
    }
  }
  return rules;
}

bool CounterRules::is_saturated(const std::string& counter, std::uint64_t value) const {
  const auto bits = rules_.counter_bits.find(counter);
  return is_all_ones(value) || (bits != rules_.counter_bits.end() && value == UINT64_MAX >> (64 - bits->second));
}

}  // namespace fabricgate::judge
