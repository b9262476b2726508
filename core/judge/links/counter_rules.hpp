#pragma once

#include "config/plugins/registry.hpp"
#include "model/link_rules.hpp"

namespace fabricgate::judge {

// A wide counter that has saturated reads like this, but so does a device that does not answer.
inline bool is_all_ones(std::uint64_t value) {
  return value == UINT32_MAX || value == UINT64_MAX;
}

// Says which rules judge each counter. It points into `rules`.
class CounterRules {
 public:
  CounterRules(const LinkRules& rules, const config::Registry& registry);

  const LinkRules& all() const { return rules_; }
  // Patterns for every counter that has a rule. With `lifetime`, only for those whose totals are compared.
  std::vector<std::string> patterns(bool lifetime) const;
  const std::vector<const CounterRule*>& of(const std::string& counter) const;
  // Whether the counter can rise no further.
  bool is_saturated(const std::string& counter, std::uint64_t value) const;

 private:
  const LinkRules& rules_;
  std::vector<std::pair<std::string, const CounterRule*>> named_;
  std::vector<std::pair<std::string, const CounterRule*>> declared_;  // by plugins
  mutable std::map<std::string, std::vector<const CounterRule*>> by_counter_;
};

}  // namespace fabricgate::judge
